"""How answers decline in German and Dutch."""

from evalapp.comparison.declines.language import Language, gap, words

_QUELLEN = (
    r"(?:dokument\w*|kontext\w*|passagen?|quellen?|texte?n?|unterlagen|abschnitte?n?|informationen"
    r"|wissens\w+)"
)
_WISSEN = r"(?:information(?:en)?|angaben?|antwort|details|daten|hinweise?|auskunft|ahnung)"
_GENANNT = "(?:erwähnt|genannt|angegeben|enthalten|beschrieben|beantwortet|behandelt|aufgeführt)"

GERMAN = Language(
    name="German",
    negations=("nicht", "kein"),
    refusal=words(
        rf"(?:ich weiss|weiss ich){gap(3)}nicht",
        rf"(?:ich (?:kann|konnte)|(?:kann|konnte) ich){gap(10)}nicht{gap(3)}"
        r"(?:beantworten|sagen|finden|helfen|weiterhelfen|bestimmen|antworten)",
        rf"(?:ich (?:habe|finde|kann|konnte)|(?:habe|finde|kann|konnte) ich|mir liegen|liegen mir)"
        rf"{gap(8)}(?:keine|keinerlei|nicht genug|nicht genügend){gap(2)}{_WISSEN}",
        rf"(?:ich (?:habe|finde|konnte)|(?:habe|finde|konnte) ich){gap(6)}nichts",
        rf"(?:es gibt|gibt es|es liegen|dazu liegen){gap(6)}keine{gap(2)}"
        r"(?:information(?:en)?|angaben?|antwort)",
        rf"{_QUELLEN} (?:enthält|enthalten|liefer[tn]|biete[tn]|gibt|geben|mach(?:t|en)"
        r"|finden sich)"
        rf"{gap(2)}keine{gap(2)}{_WISSEN}",
        rf"^(?:die|der|das){gap(1)}{_QUELLEN} (?:erwähn|nenn|sag|beantwort)(?:t|et"
        rf"|en){gap(6)}nichts?",
        rf"(?:in|im){gap(2)}{_QUELLEN}{gap(6)}nicht{gap(1)}{_GENANNT}",
        rf"nicht{gap(1)}(?:in|im){gap(2)}{_QUELLEN} {_GENANNT}",
        rf"aus{gap(2)}{_QUELLEN}{gap(1)}nicht{gap(1)}hervor",
        rf"frage{gap(7)}nicht{gap(1)}(?:beantwortet werden|beantworten)",
        rf"^keine{gap(1)}{_WISSEN}(?:$| (?:gefunden|verfügbar|vorhanden|dazu))",
        r"ich bin (?:mir )?(?:leider )?nicht sicher|ist mir (?:leider )?nicht bekannt",
    ),
    opening=words(
        r"leider|tut mir (?:\w+ )?leid|entschuldig\w+|bedauer\w+|^hallo|^guten tag|danke? für",
        rf"^(?:basierend|laut|anhand|auf (?:der )?(?:grundlage|basis)|nach){gap(4)}{_QUELLEN}",
    ),
    advice=words(
        r"wenden sie sich|wende dich|kontaktier\w+|(?:fragen|versuchen|formulieren) sie",
        r"weitere fragen|helfe (?:ich )?(?:ihnen |dir )?gerne?|zu (?:wenden|konsultieren)",
    ),
    topics=words(
        rf"^(?:die|der){gap(1)}{_QUELLEN} (?:bezieh\w+ sich|beschreib\w+|behandel\w+)(?!, dass)",
        r"(?:wird|werden) nicht (?:genannt|erwähnt)$|^keine (?:spezifischen|konkreten|genauen)",
    ),
    turn=words(
        "und(?= ich )",
        "aber|(?<=, )(?:jedoch|doch|allerdings|vermutlich|wahrscheinlich)|obwohl|ausser",
    ),
)

_BRONNEN = r"(?:document(?:en|atie)?|context|bron(?:nen)?|tekst(?:en)?|passages?|informatie)"

DUTCH = Language(
    name="Dutch",
    negations=("niet", "geen"),
    refusal=words(
        rf"(?:ik weet|weet ik){gap(3)}niet",
        rf"(?:ik (?:kan|kon)|(?:kan|kon) ik){gap(8)}niet{gap(2)}(?:beantwoorden|vinden"
        r"|helpen|zeggen)",
        rf"(?:ik (?:heb|kan|kon)|(?:heb|kan|kon) ik|er is|er staat|{_BRONNEN} bevat(?:ten)?)"
        rf"{gap(5)}geen{gap(1)}(?:informatie|antwoord|gegevens)",
        rf"niet (?:vermeld |genoemd )?in{gap(2)}{_BRONNEN}(?: vermeld| genoemd)?$",
    ),
    opening=words(
        r"helaas|het spijt me|excuses|sorry", rf"^(?:op basis van|volgens){gap(3)}{_BRONNEN}"
    ),
    advice=words(
        rf"neem{gap(2)}contact op|contact op te nemen|raadpleeg|probeer het|andere vragen"
    ),
    topics=words(rf"^de {_BRONNEN} (?:gaat|gaan){gap(1)}over"),
    turn=words("maar|(?<=, )echter|hoewel"),
)
