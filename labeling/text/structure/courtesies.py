"""Recognises a sentence that only greets, thanks or offers more help.

The whole sentence must fit, so "Feel free to call us at any hour." is still a claim.
"""

import re

_LONGEST = 200  # characters
# These words may name a topic, but hold no figure, address or further clause.
_TOPIC = r"(?:(?! (?:because|since|but|as|at|by|via|within|before|and (?:i|we))\b)[^\d,;:@/(—–])*"
_OFFER = (
    r"(?:please |just )?(?:(?:feel free|(?:don't|do not) hesitate) to "
    r"(?:ask(?: me)?|reach out|let (?:me|us) know)|let (?:me|us) know)"
)
_PHRASES = {
    "English": [
        r"(?:hi|hello|hey)(?: there)?|good (?:morning|afternoon|evening|luck)|enjoy",
        r"sure(?: thing)?|certainly|of course|no problem|you(?:'re| are) welcome",
        r"(?:that's |that is |what )?(?:an? )?(?:great|good|excellent|interesting) question",
        r"(?:thanks|thank you)(?: for (?:asking|reaching out|your (?:question|message|patience)))?",
        r"(?:(?:sure|certainly|of course), )?(?:i can|(?:i'm |i am |i'd be |i would be )?"
        r"(?:happy|glad) to) (?:help|assist)(?: you)?(?: with (?:that|this))?",
        r"i apologi[sz]e for (?:the|any) (?:confusion|inconvenience)",
        rf"(?:i )?hope (?:that )?(?:this|that|it|these|the)(?: \w+)? "
        rf"(?:helps?|(?:is|was|are) (?:helpful|useful)|answers your question){_TOPIC}",
        rf"(?:(?:if|should) you {_TOPIC}, )?{_OFFER}(?: (?:if|should) (?:you|there){_TOPIC})?",
        r"is there anything else (?:i can (?:help|assist) you with|you(?:'d| would) like to know)",
        rf"(?:would you like|do you want) (?:me to|more|to know more){_TOPIC}\?",
        r"how (?:can|may) i (?:help|assist)(?: you)?(?: today)?",
        r"have a (?:nice|great|good) day|(?:best|kind) regards",
    ],
    "German": [
        r"hallo|guten (?:tag|morgen|abend)|(?:sehr )?gerne?|natürlich|gute frage|viel erfolg",
        r"(?:vielen dank|danke)(?: für (?:ihre|deine|die) (?:frage|nachricht))?",
        r"ich hoffe, (?:das|dies) hilft(?: ihnen| dir)?(?: weiter)?",
        r"(?:(?:wenn|falls) (?:sie|du) (?:noch )?(?:weitere )?fragen (?:haben|hast),"
        r"|bei weiteren fragen) (?:stehe ich (?:ihnen |dir )?(?:gerne? )?zur verfügung"
        r"|lass(?:en sie)? es mich (?:gerne? )?wissen)",
    ],
    "French": [
        r"bonjour|bien sûr|avec plaisir|bonne question|merci(?: pour votre question)?",
        r"j'espère que (?:cela|ça) (?:vous |t')?aide(?:ra)?",
        r"n'hésitez pas si vous avez d'autres questions",
    ],
    "Spanish": [
        r"hola|claro|por supuesto|buena pregunta|gracias(?: por (?:tu|su) pregunta)?",
        r"espero que (?:esto )?(?:te |le )?(?:ayude|sea útil)",
    ],
    "Portuguese, Italian": [r"olá|espero ter ajudado|ciao|buongiorno|spero che (?:ti )?sia utile"],
    "Norwegian": [r"hei|selvfølgelig|(?:jeg )?håper (?:det|dette) hjelper"],
    "Russian": [r"здравствуйте|привет|конечно|надеюсь, это поможет"],
    "Vietnamese": [r"xin chào|chào bạn|hy vọng (?:thông tin|điều) này (?:sẽ )?giúp ích cho bạn"],
    "Chinese": [
        r"[你您]好|好的|当然可以|希望(?:这些?|以上)?(?:信息|回答)?能?对[你您]有所?帮助",
        r"如果?[你您]?还?有(?:其他|任何)[问疑][题问]，(?:请|欢迎)随时(?:告诉我|问我|提问)",
    ],
    "Japanese": [
        r"こんにちは|ご質問ありがとうございます|お役に立てれば幸いです",
        r"(?:他|ほか)に(?:も|何か)?ご(?:質問|不明な?点)が(?:あれば|ございましたら)、?(?:お気軽に)?"
        r"お(?:知らせ|聞き|尋ね)ください",
    ],
    "Arabic": [r"مرحبا|مرحبًا|بالتأكيد|بالطبع|آمل أن يكون (?:هذا|ذلك) مفيد(?:ًا|اً|ا)"],
    "Korean, Hindi": [r"안녕하세요|도움이 되었기를 바랍니다|नमस्ते"],
}
_ANY_PHRASE = "|".join(phrase for phrases in _PHRASES.values() for phrase in phrases)
_COURTESY = re.compile(rf"[¡¿]?(?:{_ANY_PHRASE})(?:[,，、] ?(?:{_ANY_PHRASE}))?\W*")


def is_courtesy(sentence: str) -> bool:
    if len(sentence) > _LONGEST:
        return False
    return bool(_COURTESY.fullmatch(sentence.lower().replace("’", "'")))
