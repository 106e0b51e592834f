"""How answers decline in Spanish, French, Portuguese and Italian."""

from evalapp.comparison.declines.language import Language, gap, words

_FUENTES = (
    "(?:documentos?|documentación|contextos?|textos?|fuentes?|pasajes?|fragmentos?|información)"
)

SPANISH = Language(
    name="Spanish",
    negations=("no ", "desconozco"),
    refusal=words(
        r"no (?:lo )?sé|no lo se|^no se$|(?:lo |^)desconozco|no estoy segur[oa]",
        r"no (?:tengo|dispongo de|cuento con|encuentro|encontré|he encontrado"
        r"|se (?:ha )?encontr\w+)"
        rf"{gap(2)}(?:información|datos|respuesta|detalles|idea|acceso)",
        r"no (?:te |le )?(?:puedo|pude|he podido) (?:responder|contestar|encontrar|ayudar"
        r"|proporcionar|determinar|decir|dar)\w*",
        r"no (?:es posible|se puede) (?:responder|contestar)",
        rf"no hay{gap(1)}(?:información|datos)(?:$| (?:\w+ )?(?:sobre|acerca|en|para"
        r"|disponibles?|al))",
        rf"^(?:el|la|los|las){gap(1)}{_FUENTES}{gap(2)}no (?:contiene|menciona|proporciona"
        r"|especifica|incluye|indica|dice|ofrece)n?",
        r"no (?:se (?:menciona|especifica|encuentra|indica|proporciona)|aparece|figura|está)n?"
        rf"{gap(8)}en{gap(2)}{_FUENTES}",
        rf"^en{gap(1)}{_FUENTES}{gap(1)}no se (?:menciona|especifica|indica)n?",
    ),
    opening=words(
        r"lo siento|lo lamento|lamentablemente|desafortunadamente|disculp\w+|perdón|^hola|gracias",
        rf"^(?:según|con base en|basándome en|basado en|de acuerdo con|con|en){gap(2)}{_FUENTES}",
    ),
    advice=words(
        r"contact[ae]r?|consult[ae]r?|reformul\w+|p[oó]n\w+ en contacto|comuní\w+|otra pregunta",
        "algo más|no dudes? en",
    ),
    topics=words(rf"{_FUENTES}{gap(2)}(?:tratan?|hablan?|se centran?) (?:de|sobre|en)(?! que)"),
    turn=words("pero|sin embargo|aunque|no obstante"),
)

_SOURCES = (
    "(?:documents?|documentation|contextes?|textes?|sources?|passages?|extraits?|informations)"
)
_SAVOIR = "(?:informations?|réponse|données|détails|renseignements?|idée|accès)"

FRENCH = Language(
    name="French",
    negations=("pas", "aucun", "rien", "ignore", "impossible", "je ne "),
    refusal=words(
        r"je (?:ne )?(?:le )?sais pas|je l'ignore|je ne connais pas la réponse"
        r"|je ne suis pas sûre?",
        r"je (?:n'ai|ne (?:dispose|trouve|possède)) (?:\w+ment )?(?:pas|d'aucune|aucune?)"
        rf"{gap(3)}(?:[dl]')?{_SAVOIR}",
        r"je (?:ne (?:peux|parviens|suis)|n'ai) (?:\w+ment |donc )?(?:pas )?(?:en mesure |pu )?"
        r"(?:de |à |d')?(?:vous |y )?(?:répondre|trouver|aider|fournir|dire|déterminer|donner)",
        r"je n'ai rien trouvé|(?:impossible|pas possible) de répondre",
        rf"^(?:les?|la|ces?){gap(1)}{_SOURCES}{gap(2)}(?:ne |n')(?:contien|mentionn|précis|fourni"
        r"|indiqu|permet|donn|di)\w+ (?:pas|aucune?|rien)",
        r"il n'y a (?:pas|aucune) (?:assez |suffisamment )?(?:d')?(?:informations?|mention)",
        rf"^aucune (?:information|réponse)(?:$| (?:sur|concernant|disponible|trouvée)|{gap(3)}"
        r"(?:disponible|trouvée|fournie))",
        r"(?:n'est|ne sont|ne figure(?:nt)?) pas (?:(?:mentionn|précis|indiqu)ée?s? "
        r"|disponibles? )?"
        rf"dans{gap(2)}{_SOURCES}",
    ),
    opening=words(
        r"désolée?|navrée?|malheureusement|je regrette|excusez|^bonjour|merci",
        rf"^(?:d'après|selon|sur la base|à partir|dans){gap(2)}{_SOURCES}",
    ),
    advice=words(r"contacte[rz]|consulte[rz]|reformule[rz]|n'hésitez pas|autres? questions?"),
    topics=words(rf"{_SOURCES}{gap(2)}(?:traite|parle|porte)(?:nt)?{gap(1)}(?:de|du|des|sur)"),
    turn=words("mais|cependant|toutefois|néanmoins|bien que|en revanche"),
)

_FONTES = "(?:documentos?|contextos?|textos?|fontes?|trechos?|passagens|informações)"

PORTUGUESE = Language(
    name="Portuguese",
    negations=("não",),
    refusal=words(
        r"não sei|não tenho certeza|não (?:é|foi) possível (?:responder"
        r"|encontrar (?:a resposta|inf\w+))",
        r"não (?:tenho|possuo|encontrei|disponho de|há)"
        rf"{gap(2)}(?:informaç(?:ão|ões)|resposta|detalhes)",
        r"não (?:posso|consigo|consegui) (?:te |lhe )?(?:responder|encontrar|ajudar"
        r"|fornecer|dizer)",
        rf"^[oa]s?{gap(1)}{_FONTES}{gap(2)}não (?:cont[éê]m|(?:menciona|fornece|especifica"
        r"|informa)m?)",
        rf"não (?:é mencionad[oa]|consta|está){gap(1)}n[oa]s? {_FONTES}",
    ),
    opening=words(
        r"desculp\w+|sinto muito|lamento|infelizmente|^olá|obrigad[oa]",
        rf"^(?:com base|de acordo|segundo){gap(2)}{_FONTES}",
    ),
    advice=words(r"entr(?:e|ar) em conta[c]?to|consult(?:e|ar)|reformul\w+|outra pergunta"),
    topics=words(rf"{_FONTES}{gap(2)}(?:trata|fala)m? (?:de|sobre)"),
    turn=words("mas|porém|no entanto|contudo|embora"),
)

_FONTI = "(?:document[oi]|contesto|test[oi]|font[ei]|passaggi|informazioni)"

ITALIAN = Language(
    name="Italian",
    negations=("non ",),
    refusal=words(
        r"non (?:lo )?so|non sono sicur[oa]|non è possibile rispondere",
        rf"non (?:ho|trovo|dispongo di|ci sono){gap(2)}(?:informazion[ei]|risposta|dettagli)",
        r"non (?:posso|riesco a|sono in grado di) (?:rispond|trovar|aiutar|fornir|dir)\w+",
        rf"^(?:il|i|le|la){gap(1)}{_FONTI}{gap(2)}non (?:cont[ie]|menzion|fornisc|specific"
        r"|indic)\w+",
        rf"non è (?:menzionat[oa]|specificat[oa]|indicat[oa]|presente) ne\w+ {_FONTI}",
    ),
    opening=words(
        r"mi (?:di)?spiace|purtroppo|scus\w+|^ciao|^buongiorno|grazie",
        rf"^(?:in base|sulla base|secondo){gap(2)}{_FONTI}",
    ),
    advice=words(r"contatta\w*|consulta\w*|riformula\w*|altre domande"),
    topics=words(rf"{_FONTI}{gap(2)}(?:parla|tratta)(?:no)? di"),
    turn=words("ma|però|tuttavia|sebbene"),
)
