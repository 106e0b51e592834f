"""The words that any two sentences of a language may share, as terms.py spells them.

In a language that is not listed, a passage comes close a little too easily.
"""

_BY_LANGUAGE = {
    "English": """
        about after all also an and any are as at be been before being both but by can could did
        do does each for from had has have he her him his how however if in into is it its may
        more most no not of on only or other our out over she should so some such than that the
        their them then there these they this those through to up was we were what when where
        which while who will with would you your""",
    "German": """
        aber als am auch auf aus bei bis das dass dem den der des die diese dieser durch ein eine
        einem einen einer eines er es für gibt haben hat im ist kann mit nach nicht oder sich sie
        sind über um und vom von vor war werden wie wird wurde wurden zu zum zur""",
    "Spanish": """
        al como con de del el en es está fue la las lo los más para por que se son su sus un una""",
    "French": """
        au aux avec ce cette dans du elle est et été il le les ne ont ou par pas pour qui sont sur
        une""",
    "Portuguese": "ao com da dos em foi na não os são um uma",
    "Italian": "che dei della di gli nel non per si sono",
    "Dutch": "aan dat een het met niet op te van voor wordt zijn",
    "Russian": "был была для его за из или как на не от по при что это",
    "Vietnamese": "bị các cho có của để được khi không là một này những thể trong từ và về với",
    "Hindi": "एक और का कि की के को था थी ने पर में यह लिए से है हैं",
    "Arabic": "الى التي الذي ان او على عن في كان لا ما مع من هذا هذه هو هي",
}
FUNCTION_WORDS = frozenset(word for words in _BY_LANGUAGE.values() for word in words.split())
FUNCTION_CHARACTERS = frozenset("的了是在和与與这這也")
