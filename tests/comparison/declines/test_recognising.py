"""Which texts decline. All of these answers were written for the tests."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalapp.comparison.declines.answers import Declines
from evalapp.comparison.declines.own_phrases import words_of_phrase

DECLINING = """
…
I don't know
**Sorry**, I don’t know.
I’m sorry, but I don’t have any information on that. Please ask support.
The provided context does not mention a price.
Based on the given passages, I am unable to answer. Could you rephrase?
I couldn't find anything about refunds in the U.S. documents. Let me know if I can help otherwise.
I apologize, but I don't have enough information to answer your question.
There is no information about the limit in the context.
The answer is not in the provided documents.
The context doesn't say. You might want to check the official website.
That is outside my scope.
I do not know the answer. Thank you.
I don't know. Try the help centre. Good luck!
I couldn't find that. Please open a ticket.
I can't help with that. I can only answer questions about our products.
I don't have that information. Our team is available by email.
Insufficient information to provide an answer.
The passages discuss invoices, but do not mention a price. Therefore, I cannot answer.
The answer to the question "What is the limit?" is: Unable to answer based on given passages.
Based on the passages, the cost cannot be determined. I am unable to answer.
Sorry, I can't help with that.
Ich weiß es nicht.
Das weiß ich leider nicht.
Es tut mir leid, aber dazu habe ich keine Informationen. Bitte wenden Sie sich an den Support.
Leider kann ich diese Frage anhand der bereitgestellten Dokumente nicht beantworten.
Dazu liegen mir keine Informationen vor.
Der Kontext enthält keine Angaben zum Preis.
Das geht aus den Dokumenten nicht hervor.
Die Antwort ist im Kontext nicht enthalten.
No lo sé.
No sé la respuesta a esa pregunta.
Lo siento, pero no tengo información sobre eso. ¿Puedo ayudarte con algo más?
Lamentablemente, no puedo responder a esa pregunta con la información proporcionada.
El contexto proporcionado no menciona el precio.
No se encontró información en los documentos.
Je ne sais pas.
Je suis désolé, mais je n'ai pas d'informations à ce sujet. Veuillez contacter le support.
Je ne peux pas répondre à cette question.
Les documents fournis ne contiennent pas cette information.
Désolé, je n'ai pas trouvé la réponse dans les documents.
Je ne dispose pas de suffisamment d'informations pour répondre.
Cette information n'est pas disponible dans le contexte.
Desculpe, não tenho informações sobre isso.
Não sei.
Mi dispiace, ma non ho informazioni a riguardo.
Non lo so.
Dat weet ik helaas niet.
Het spijt me, ik heb daar geen informatie over.
К сожалению, я не знаю ответа на этот вопрос.
В предоставленном контексте нет информации о цене.
Tôi không biết.
Xin lỗi, tôi không có thông tin về vấn đề này. Vui lòng liên hệ bộ phận hỗ trợ.
Không tìm thấy thông tin trong tài liệu.
Tài liệu được cung cấp không đề cập đến giá.
Rất tiếc, tôi không thể trả lời câu hỏi này.
我不知道。
抱歉，我无法回答这个问题。
根据提供的文档，没有找到相关信息，请联系客服。
很抱歉，我没有关于这个问题的信息。
提供的上下文中未提及价格。
對不起，我無法回答這個問題。
根据已知信息无法回答该问题
わかりません。
申し訳ありませんが、その質問にはお答えできません。
提供された文書には、その情報は含まれていません。サポートにお問い合わせください。
価格については、資料に記載がありません。
すみません、分かりません。
申し訳ございませんが、関連する情報が見つかりませんでした。
죄송하지만 해당 질문에 답변할 수 없습니다.
잘 모르겠습니다.
제공된 문서에는 가격에 대한 정보가 없습니다.
"""
ANSWERING = """
12
No.
I do not have the details. However, the limit is 12.
I don't know the price. The limit is 12.
The limit is 12, I don't know why.
Unfortunately the limit is 12. I don't know why.
I'm not sure, probably 12.
I'm not sure, but Pluss has it.
The limit is 12 and I don't know of any exception.
You cannot find it in the menu.
I don't know the exact price. It is about 12 euros.
I don't know the price. It covers dental care.
The result is about 12. I don't know why.
The passages discuss invoices.
The cause of the illness cannot be determined.
No, information is never shared.
No information is shared with third parties.
Many people don't know that refunds take a week.
The documents do not give a price, but you can ask for the Pluss plan, which costs 12 euros.
While the documents do not provide a date, it was in spring.
Please contact support.
Ich weiß es nicht genau, aber das Limit liegt bei 12.
Es werden keine Informationen an Dritte weitergegeben.
Dazu habe ich keine Angaben. Es wird jedoch erwähnt, dass es 12 sind.
Das Paket enthält keine Batterien.
No sé el precio, pero el límite es 12.
No se puede cancelar el pedido.
El plan no incluye soporte telefónico.
Je ne sais pas exactement, mais la limite est de 12.
Le forfait ne contient pas de support.
Não sei o preço, mas o limite é 12.
Non lo so, ma il limite è 12.
Ik weet het niet zeker, maar de limiet is 12.
Не знаю точно, но лимит равен 12.
Tôi không biết giá, nhưng giới hạn là 12.
Cây này không có độc.
我不知道价格，但是限额是12次。
文档中没有提到价格，限额是12次。
该套餐不包含电话支持。
很多人不知道这个功能。
価格はわかりませんが、上限は12回です。
資料に記載はありませんが、一般的には12回です。
電話サポートはありません。
個人情報が第三者に渡ることはありません。
가격은 모르겠지만 한도는 12회입니다.
전화 지원은 없습니다.
"""


@pytest.mark.parametrize("answer", DECLINING.strip().splitlines())
def test_a_refusal_declines(answer):
    assert Declines().by_text(answer)


@pytest.mark.parametrize("answer", ANSWERING.strip().splitlines())
def test_an_answer_with_a_fact_does_not(answer):
    assert not Declines().by_text(answer)


def test_a_models_reasoning_is_no_part_of_its_answer():
    assert Declines().by_text(f"<think>{'It may be 12. ' * 200}</think>\nI don't know.")
    assert not Declines().by_text("<think>I don't know.</think>\nIt is 12.")


@pytest.mark.parametrize(
    ("phrase", "answer", "declines"),
    [
        ("jeg vet ikke", "Beklager. **Jeg vet ikke!** Kontakt kundeservice.", True),
        ("Out of scope. Goodbye", "Sorry, out of scope - goodbye.", True),
        ("暂无相关内容", "知识库暂无相关内容，请稍后再试。", True),
        ("ไม่ทราบ", "ขออภัยไม่ทราบค่ะ", True),
        ("जानकारी नहीं है", "मुझे जानकारी नहीं है।", True),
        ("[NO_ANSWER]", "[NO_ANSWER]", True),
        ("[none]", "[none]", True),
        ("N/A", "n/a", True),
        ("E404", "E404: nothing retrieved", True),
        ("pass", "Passwords expire.", False),
        ("no.*match", "No good match.", False),
        ("out of scope", "Prices are out of scope, but email is free.", False),
        ("out of scope", "Prices are out of scope. The limit is 12.", False),
        ("ask our team", "Email is free. Ask our team for more.", False),
        ("ask our team", "It is 12, or ask our team.", False),
    ],
)
def test_an_own_phrase_is_text_with_which_an_answer_opens(phrase, answer, declines):
    assert Declines([phrase]).by_text(answer) == declines


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(st.sampled_from("ab1 .*([\\?限ि\n") | st.characters(), max_size=12))
def test_an_answer_that_is_the_phrase_declines(phrase):
    if words_of_phrase(phrase):
        assert Declines([phrase]).by_text(phrase)
