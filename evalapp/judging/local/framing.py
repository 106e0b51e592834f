"""Finds the words with which an answer talks about its sources or to its reader.

No chunk holds "according to passage 2", so such words would count against a supported claim.
The lists cover English, German, French, Spanish, Portuguese, Italian and Dutch. A claim in another
language is judged as it stands.
"""

from functools import cache

import regex

_SOURCE = (
    r"(?:passages?|contexts?|texts?|documents?|sources?|chunks?|excerpts?|information"
    r"|(?:text)?passagen?|kontexte?[ns]?|texte?[ns]?|dokumente?[ns]?|quellen?|informationen"
    r"|(?:text)?abschnitte?[ns]?|textstellen?|contextes?|informations|extraits?"
    r"|pasajes?|contextos?|textos?|documentos?|fuentes?|información|trechos?|informações"
    r"|passaggio?|contesto|test[oi]|documenti|informazioni|tekst(?:en)?|informatie)"
)
_GIVEN = (
    r"(?:the|these|this|all|both|three|two|first|second|third|given|provided|above|retrieved|available"
    r"|de[mnrs]|die|das|(?:vor|an)?gegebenen?|bereitgestellten?|vorliegenden?|genannten?"
    r"|l[ae]s?|fournie?s?|el|los|proporcionad[oa]s?|[oa]s?|fornecid[oa]s?|il|i|fornit[oie]"
    r"|de|het|gegeven)"
)
_POSITIONS = r"\(?\d{1,2}\b\)?(?:(?:, ?|,? (?:and|und|et|y|e|en|&) )\d{1,2}\b)*"
_ONE_SOURCE = rf"(?:{_GIVEN} )*{_SOURCE}(?: {_POSITIONS})?(?: {_GIVEN}(?=[,:.]| in ))?"
_SOURCES = rf"{_ONE_SOURCE}(?:(?:,|,? and|,? und| in| from) {_ONE_SOURCE})*"
_ACCORDING_TO = (
    r"(?:according to|based (?:solely |only )?on|as per"
    r"|(?:as )?(?:mentioned|stated|described|noted|explained|suggested|shown|indicated) in"
    r"|laut|gemäß|basierend auf|anhand|wie in|selon|d'après|según|de acuerdo con|segundo"
    r"|de acordo com|secondo|volgens)"
)
_SAYS = (
    r"(?:also )?(?:states?|says?|mentions?|notes?|explains?|suggests?|indicates?"
    r"|besagt|besagen|erwähnt|indiquen?t?|indican?|mencionan?|afferma)"
)
_ATTRIBUTION = (
    # "According to the information age theory" names no source, so a stop or a number must follow.
    rf"(?:^|, |\(|\b(?=as |according ))"
    rf"{_ACCORDING_TO} {_SOURCES}(?:\)|[,:]|(?=\.|$)|(?<=\d))"
    rf"|\b{_ACCORDING_TO} {_SOURCE} {_POSITIONS}"
    rf"|^(?:laut|gemäß|basierend auf|anhand|volgens) {_SOURCES}\b"
    rf"|(?:^|(?<=[,:] )){_SOURCES} {_SAYS},? (?:that|dass|que|che)\b"
    rf"|^{_SOURCE} {_POSITIONS}:"
    rf"|[(\[](?:see |from |source: )?{_SOURCE} {_POSITIONS}(?:[,;] {_SOURCE} {_POSITIONS})*[)\]]"
    rf"|\b(?:passages?|chunks?|pasajes?) {_POSITIONS}"
)
# The sources must be what is silent. "The licence does not include the source" is a claim.
_THE_SOURCES = rf"(?:(?:{_GIVEN} )+{_SOURCE}(?: {_GIVEN})?|{_SOURCE} {_POSITIONS})"
_TELLS = r"(?:\w+ly )?(?:mention|provide|specif|state|say|contain|give|address|include|offer)"
_SILENCE = (
    rf"\b{_THE_SOURCES} (?:do|does|did)(?: not|n['’]t) {_TELLS}"
    rf"|\b(?:none|neither) of {_THE_SOURCES} {_TELLS}"
    rf"|\b(?:not {_TELLS}|no (?:\w+ )?(?:information|mention|answer))[^,;]* in {_THE_SOURCES}"
    rf"|\b{_THE_SOURCES} (?:enth[aä]lte?n?|nenne?[nt]|erwähne?[nt]|mache?[nt]) (?:keine|nicht)"
    rf"|\b(?:in|aus) {_THE_SOURCES} [^,;]*(?:nicht (?:erwähnt|genannt|hervor)|keine angabe)"
    rf"|\b{_THE_SOURCES} (?:ne |n'|no |não |non )(?:précis|men[tcz]ion|indi[cq]|e?specific|di[tcz])"
    rf"|\b{_THE_SOURCES} (?:bevat(?:ten)? geen|vermeld(?:t|en) niet)"
)
_GOES_ON = regex.compile(
    r";|\b(?:but|however|although|aber|jedoch|doch|mais|pero|mas|ma|maar)\b", regex.IGNORECASE
)
_COURTESY = regex.compile(
    r"\W*(?:(?:i )?hope (?:this|that) helps"
    r"|(?:please )?(?:let me know|feel free to ask) if you (?:have|need)[a-z ]{0,70}"
    r"|sure|certainly|of course|good luck|(?:great|good) question|i(?:'d be|'m| am) happy to help"
    r"|(?:i(?:'m| am) )?unable to answer[a-z ]{0,50}|i (?:don't|do not) know"
    r"|ich hoffe, das hilft(?: \w+){0,2}|gerne?|das weiß ich nicht|j'espère que cela vous aide"
    r"|bien sûr|espero que (?:esto )?te (?:ayude|sirva)|por supuesto|claro|espero ter ajudado)\W*",
    regex.IGNORECASE,
)


@cache
def _compiled(pattern: str) -> "regex.Pattern[str]":
    """Two patterns take a tenth of a second to compile, and most commands never use them."""
    return regex.compile(pattern, regex.IGNORECASE)


def without_attribution(claim: str) -> str:
    """The claim without "according to passage 2" and the like, unless nothing else is left."""
    rest, removed = _compiled(_ATTRIBUTION).subn(" ", claim)
    if not removed or not any(map(str.isalnum, rest)):
        return claim
    rest = regex.sub(r" (?=[.,;:](?: |$))", "", " ".join(rest.split())).lstrip(",:; ")
    return rest[0].upper() + rest[1:]


def is_remark(claim: str) -> bool:
    """Whether it is a courtesy, or says that the sources are silent. No chunk can hold either."""
    if _COURTESY.fullmatch(claim):
        return True
    silence = _compiled(_SILENCE).search(claim)
    # In "They do not say, but it is 5", the second half is a claim like any other.
    return bool(silence and not _GOES_ON.search(claim, silence.end()))
