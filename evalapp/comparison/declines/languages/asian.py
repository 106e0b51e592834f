"""How answers decline in Vietnamese, Chinese, Japanese and Korean."""

from evalapp.comparison.declines.language import Language, any_of, gap, words

_NGUON = "(?:tài liệu|văn bản|ngữ cảnh|bối cảnh|đoạn văn|đoạn trích|thông tin|dữ liệu|nguồn)"

VIETNAMESE = Language(
    name="Vietnamese",
    negations=("không", "chưa"),
    refusal=words(
        rf"(?:^|(?:tôi|mình|em){gap(2)})không (?:biết|rõ|chắc)",
        r"không thể (?:trả lời|đưa ra câu trả lời)",
        rf"(?:tôi|mình|em){gap(2)}không thể (?:tìm|cung cấp|giúp|xác định|hỗ trợ)",
        r"(?:không|chưa) (?:có|tìm thấy|tìm được|đủ|có đủ) (?:bất kỳ )?(?:thông tin|câu trả lời)",
        rf"^(?:các |trong |đoạn )?{_NGUON}{gap(5)}không (?:đề cập|nhắc|nêu|nói|cung cấp|chứa)",
        rf"không (?:được )?(?:đề cập|nhắc|nêu|cung cấp){gap(3)}trong{gap(1)}{_NGUON}",
    ),
    opening=words(
        r"xin lỗi|rất tiếc|đáng tiếc|^xin chào|cảm ơn|^(?:do đó|vì vậy|hiện tại|dạ)$",
        rf"^(?:dựa|theo|trong|từ){gap(3)}{_NGUON}",
    ),
    advice=words(
        r"liên hệ|tham khảo|kiểm tra lại|cung cấp thêm|hỏi lại|câu hỏi (?:nào )?khác"
        r"|cần thêm thông tin"
    ),
    topics=words(rf"{_NGUON},?{gap(3)}chỉ (?:có thông tin|đề cập|nói) (?:về|đến)"),
    turn=words("nhưng|tuy nhiên|mặc dù|tuy vậy"),
)

_ZILIAO = "(?:文[档檔件本中章]|上下文|[资資]料|材料|段落|[内內]容|信息|[资資][讯訊]|知[识識][库庫])"
_XINXI = "(?:信息|[资資][讯訊料]|答案|[内內]容|[记記][载載])"
_MEIYOU = "(?:[没沒]有?|未能?)"

CHINESE = Language(
    name="Chinese",
    negations=("不", "没", "沒", "未", "无", "無"),
    refusal=any_of(
        r"(?:^|我[也还還并並]?)不太?(?:知道|清楚|[确確]定|了解)",
        r"(?:[无無]法|不能)(?:[为為][您你]|[准準][确確]|直接)?(?:回答|解答|作答"
        r"|[给給]出.{0,4}答案)",
        r"我.{0,14}[无無]法(?:[为為][您你])?(?:提供|找到|[确確]定|得知|[帮幫])|^[无無]法(?:[确確]定"
        r"|得知)",
        rf"(?:^|我|{_ZILIAO}[中里裡]?).{{0,3}}(?:{_MEIYOU}|找不到|不包含)"
        rf"(?:找到|提供|包含|足[够夠]|相[关關]|[关關][于於]|有[关關]|[这這]方面).{{0,40}}{_XINXI}",
        rf"{_ZILIAO}[中里裡]?[并並]?{_MEIYOU}(?:明[确確]|直接|具[体體])?(?:提[及到]|[说說]明|涉及"
        r"|[给給]出)",
        rf"找不到.{{0,20}}{_XINXI}|{_XINXI}不足",
    ),
    opening=any_of(
        "抱歉|[对對]不起|不好意思|[遗遺]憾|^[您你]好|[谢謝]|^因此$|^所以$|^目前$",
        rf"^(?:根[据據]|基[于於]|在|[从從]).{{0,12}}{_ZILIAO}.{{0,2}}$|^[关關对對][于於].*",
    ),
    advice="[联聯][系繫絡]|[咨諮][询詢]|查[阅閱]|提供更多|其他[问問][题題]|重新(?:提[问問]|描述)|[换換][个個]",
    topics=rf"{_ZILIAO}中?(?:主要|只|[仅僅])(?:介[绍紹]|[讨討][论論]|涉及)",
    turn="但是?|不[过過]|然而|可是|[虽雖]然",
)

_SHIRYO = "(?:文書|資料|文脈|コンテキスト|ドキュメント|テキスト|文章|情報|本文)"
_NAI = "(?:ません|ない|おりません)"

JAPANESE = Language(
    name="Japanese",
    negations=("ません", "ない", "かねます", "不明", "不足"),
    refusal=any_of(
        r"(?:[わ分判]かり|存じ(?:上げ)?|知り)(?:ません|かねます)(?:でした)?$"
        r"|^[わ分]からない(?:です)?$",
        r"(?:答え|回答)(?:すること|を提供すること)?[はが]?(?:でき|出来|られ|いたし|し)(?:ません"
        r"|かねます)",
        rf"(?:情報|記載|記述|言及|答え|回答)[はがもを](?:.{{0,15}}には?)?(?:特に|一切|何も)?"
        r"(?:あり|ござい|見つかり|見当たり|見つけられ|含まれてい?|持ってい?"
        rf"|持ち合わせてい?){_NAI}",
        rf"{_SHIRYO}.{{0,40}}(?:記載|言及|明記|記述|説明|提供)されてい?{_NAI}",
        rf"{_SHIRYO}(?:から|だけで|で)は.{{0,30}}(?:(?:判断|特定|確認)(?:することは)?できません"
        r"|不明です)",
        r"^不明です$|情報が不足して",
    ),
    opening=any_of(
        "申し訳|すみません|ごめんなさい|残念ながら|恐れ入りま|あいにく|ありがとう|^こんにちは"
        "|^そのため$",
        rf"^.*(?:(?:について|に関して|に)は?|{_SHIRYO}(?:からは?|では|によると|に基づくと"
        r"|を確認しました))$",
    ),
    advice="問い?合わ?せ|ご(?:確認|相談|参照|連絡)|他に.{0,8}質問|お知らせください|教えて(?:ください|いただ)",
    topics=rf"{_SHIRYO}は.{{0,40}}(?:についてのもの|に関するもの)です$",
    turn="(?<=ません)が|(?<=[まで]す)が|(?<=した)が|しかし|ただし|けれども?|^でも",
)

_JARYO = "(?:문서|자료|문맥|컨텍스트|정보|내용|본문)"

KOREAN = Language(
    name="Korean",
    negations=("없", "않", "모르", "모릅", "어렵"),
    refusal=any_of(
        r"모르겠(?:습니다|어요)$|모릅니다$|알 수 없습니다$",
        r"(?:답변|대답|답)[을를]? ?(?:해 ?)?(?:드릴|할|드리기|하기)[가는]? (?:수 없|어렵)",
        r"(?:정보|내용|언급|답변?)[가이는은을를] .{0,20}(?:없습니다|없어요|있지 않습니다)$",
        rf"{_JARYO}에.{{0,40}}(?:언급|명시|포함|나와).{{0,6}}않",
    ),
    opening=rf"죄송|미안|안타깝게도|^안녕하세요|감사합니다|{_JARYO}에 따르면$",
    advice="문의|확인해|참고해|다른 질문|알려 ?주",
    topics=rf"{_JARYO}[는은] .{{0,40}}다루고 있습니다$",
    turn="하지만|그러나|다만|(?<=[없않])(?:지만|으나)|(?<=니다)만|(?<=겠)지만",
)
