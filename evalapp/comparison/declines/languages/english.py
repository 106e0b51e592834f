"""How answers decline in English."""

from evalapp.comparison.declines.language import Language, any_of, gap, words

_SOURCES = any_of(
    r"(?:document|context|passage|source|text|excerpt|article|material|snippet|result)s?",
    "documentation|information|knowledge base",
)
_THE_SOURCES = rf"^(?:the|these|this|those|my|our|your|provided|given){gap(2)}{_SOURCES}|^passages?"
_KNOWLEDGE = "(?:information|info|answers?|details|knowledge|data|context|idea|mention|records?)"
_DO_NOT = r"(?:do(?:es)?|did)(?: not|n'?t)"
_CANNOT = any_of(
    r"can(?:not|'?t| not)|could(?: not|n't)|won't be able to",
    r"(?:am |are |was )?(?:\w+ly )?(?:unable|not able) to|wasn't able to",
)
_TELL = any_of(
    "say|contain|mention|provide|specify|include|state|address|answer|discuss|explain|indicate",
    "give|offer|describe",
)
_TOLD = "(?:mentioned|provided|specified|stated|found|available|included|covered|given|addressed)"

ENGLISH = Language(
    name="English",
    negations=(
        "no ",
        "not",
        "none",
        "n't",
        "dont",
        "cant",
        "unable",
        "insufficient",
        "outside",
        "beyond",
    ),
    refusal=words(
        rf"i (?:\w+ly )?{_DO_NOT} (?:\w+ly )?(?:know|(?:have|see|find){gap(4)}{_KNOWLEDGE})",
        rf"i {_DO_NOT} have access to",
        rf"we {_DO_NOT} have{gap(3)}(?:information|an answer) (?:on|about|regarding|to)",
        rf"i(?:'m)? {_CANNOT} (?:\w+ly )?(?:answer|find|help|assist|say|provide|determine|tell"
        r"|give|locate|confirm|comment)",
        r"i(?:'m| am) not (?:sure|certain)",
        rf"i(?:'ve)? (?:have|found) no{gap(2)}{_KNOWLEDGE}",
        r"(?:unable|(?:it is|it's) not possible) to (?:answer|provide an? (?:\w+ )?answer)",
        rf"^(?:unable to|{_CANNOT}) (?:answer|determine|find)",
        rf"(?:{_THE_SOURCES}){gap(3)}{_DO_NOT} (?:\w+ly |seem to |appear to )?"
        rf"(?:{_TELL}|(?:have|cover){gap(2)}(?:{_KNOWLEDGE}|this|that))",
        rf"(?:{_THE_SOURCES}){gap(2)}(?:contain|provide|give|make|offer)s? no{gap(2)}{_KNOWLEDGE}",
        rf"none of the{gap(2)}{_SOURCES}{gap(2)}{_TELL}s?",
        rf"(?:^|there(?: is|'s| was) )(?:no|not enough|insufficient){gap(2)}{_KNOWLEDGE}"
        rf"(?: (?:is |was )?(?:{_TOLD}|about|on|regarding|in|of|to answer|to provide|for this)|$)",
        rf"(?:is|are|was)(?: not|n't) (?:\w+ly )?{_TOLD} (?:in|by|within){gap(3)}{_SOURCES}",
        rf"(?:answer|information|that|this) is(?: not|n't) in{gap(3)}{_SOURCES}",
        r"(?:question|this) cannot be answered|^(?:the answer |it )?cannot be determined",
        rf"cannot be (?:determined|answered) (?:from|based on|with|using){gap(3)}{_SOURCES}",
        r"(?:outside|beyond) (?:of )?(?:my (?:\w+ )?(?:scope|knowledge|expertise)|the scope of my)",
    ),
    opening=words(
        r"sorry|afraid|apologi[sz]e|apologies|unfortunately|regrettably|^(?:hello|hi|hmm|well)",
        r"thanks?(?: you)? for|(?:good|great) question|^(?:therefore|thus|so|answer|note)$",
        r"^as an? (?:ai|language model|assistant)|^at (?:the moment|this time)|^currently"
        r"|^(?:regarding|as for) .*",
        rf"^(?:based|according|from|in|given|after|with|using){gap(6)}{_SOURCES}",
    ),
    advice=words(
        r"(?:please|you (?:can|could|may|might|should)|recommend|suggest|best to|feel free to"
        rf"|^try){gap(4)}(?:contact|consult|ask(?! for)|rephras|reach|refer|check|visit"
        r"|clarif|try|search|provid|shar|look|speak|talk)\w*",
        r"^(?:contact|consult|ask|rephrase|try again|reach out)|let me know|anything else",
        r"^(?:please )?(?:try|see|check|visit|refer to) (?:the|our|your)(?: [a-z'-]+){1,4}$",
        r"^(?:please )?(?:open|file|submit|raise) a (?:\w+ )?(?:ticket|request)",
        r"^i (?:can )?only (?:answer|handle|help|assist)|(?:team|support) is available by \w+$",
        r"(?:happy|glad|here|try) to (?:help|assist)|^if you (?:have|can|could|provide|need)",
        r"(?:team|colleague|agent|support) (?:will|can|may) (?:help|assist|get back|be able)",
    ),
    topics=words(
        rf"(?:{_THE_SOURCES}|^they|^it){gap(3)}(?:focus(?:es)? on|discuss(?:es)?"
        r"|(?:provides?|contains?) (?:information|instructions) (?:on|about))(?! that)",
        # After "it" these verbs give facts: "It covers dental care", "It is about 12 euros".
        rf"(?:{_THE_SOURCES}){gap(3)}(?:covers?|deals? with|(?:is|are) about)(?! that| \W?\d)",
        rf"^(?:they |it )?{_DO_NOT} {_TELL}{gap(2)}(?:information|instructions|how to)",
        rf"^{_DO_NOT} {_TELL}",  # This follows "the passages discuss prices, but".
        r"cannot be determined$",
        r"^(?:the answer (?:to (?:the|your) question )?)?is$",
    ),
    turn=words(
        r"^(?:while|although|though) [^,]*(?=,)|and(?= i )",
        r"but|however|although|though|nevertheless|that said|except|other than",
        r"(?<=, )(?:probably|likely|maybe|perhaps|usually|generally|typically)",
    ),
)
