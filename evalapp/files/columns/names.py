"""What Ragas, DeepEval and people call the fields of a row."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from labeling.errors import InputError

NAMES = {
    "id": ("id",),
    "question": ("question", "user_input", "input", "query"),
    "contexts": (
        "contexts",
        "retrieved_contexts",
        "retrieved_context",
        "retrieval_context",
        "chunks",
    ),
    "answer": ("answer", "response", "actual_output"),
    "reference": ("reference", "ground_truth", "ground_truths", "expected_output"),
    "rag_version": ("rag_version",),
}
# These count only where a row has none of the names above.
_LESSER_NAMES = {
    "question": "questions queries user_question user_query question_text query_text",
    "contexts": """context retrieval_contexts retrieved_chunks retrieved_documents retrieved_docs
        retrieved_passages retrieved_texts context_chunks source_documents documents passages""",
    "answer": """answers responses output generated_answer generated_response generated_output
        generation llm_answer llm_response llm_output model_answer model_response model_output
        rag_answer rag_response bot_answer bot_response chatbot_answer ai_answer ai_response
        system_answer actual_answer actual_response predicted_answer prediction completion
        assistant_response assistant_answer agent_response agent_answer chatbot_response
        system_response bot_reply predicted_answers""",
    "reference": """expected_answer expected_response reference_answer reference_answers
        reference_output ground_truth_answer groundtruth gt_answer gold_answer golden_answer
        correct_answer true_answer ideal_answer""",
}
# These often mean something else. They count only where no other column holds the field, and
# beside such a column they are ordinary tags.
_LAST_RESORTS = {
    "question": """inputs request user_message user_prompt input_text messages turns conversation
        conversations dialogue frage pregunta pergunta domanda vraag fråga spørsmål pytanie soru
        câu_hỏi pertanyaan вопрос питання 问题 問題 質問 질문 السؤال""",
    "contexts": """document passage chunk docs knowledge knowledge_base evidence search_results
        source_nodes retrieved_content context_text kontext kontexte contexte contextes contexto
        contextos contesto kontekst bağlam ngữ_cảnh konteks контекст 上下文 コンテキスト 文脈 문맥
        السياق""",
    "answer": """outputs predictions assistant assistant_message answer_text response_text
        output_text final_answer antwort réponse respuesta resposta risposta antwoord svar
        odpowiedź cevap câu_trả_lời jawaban ответ відповідь 回答 答案 답변 الإجابة""",
    "reference": """truth target targets references gold expected ideal gt right_answer
        target_answer gold_answers golden_answers ground_truth_answers reference_response referenz
        referenzantwort musterantwort erwartete_antwort référence réponse_attendue referencia
        respuesta_esperada referência resposta_esperada riferimento эталон эталонный_ответ
        参考答案 标准答案 正解 정답""",
}
RATING = "rating"  # no column holds it by name alone: its owner has to say that people gave it
MAPPABLE = (*NAMES, RATING)
_OF_SEVERAL_COLUMNS = ("contexts", RATING)
FieldMapping = Mapping[str, str | list[str]]  # a column or several, by field

FIELD_BY_NAME = {name: field for field, names in NAMES.items() for name in names}
FIELD_BY_LESSER_NAME = {
    name: field for field, names in _LESSER_NAMES.items() for name in names.split()
}
FIELD_BY_LAST_RESORT = {
    name: field for field, names in _LAST_RESORTS.items() for name in names.split()
}
# context_1, Chunk 2, contexts.0, retrieved_contexts[3], passage4
_NUMBERED = re.compile(r"(.*?[^\W\d_])_?(\d{1,4})")
_CHUNK = re.compile(r"(retrieved_|retrieval_)?(context|chunk|passage|document|doc)s?(_text)?")
_COPY = re.compile(r" \(\d+\)$")


@lru_cache(maxsize=4096)
def plain_name(column: str) -> str:
    """`actualOutput`, `Actual Output` and `ACTUAL-OUTPUT` are all `actual_output`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower()))


def _run_together(fields: dict[str, str]) -> dict[str, str]:
    return {name.replace("_", ""): name for name in fields}


_FIELD_BY_ANY_NAME = FIELD_BY_LAST_RESORT | FIELD_BY_LESSER_NAME | FIELD_BY_NAME
_SPELLINGS = _run_together(_FIELD_BY_ANY_NAME)


def any_field_named(name: str) -> str | None:
    return _FIELD_BY_ANY_NAME.get(name)


@lru_cache(maxsize=4096)
def known_name(column: str) -> str:
    """Also sees through `USERINPUT`, and through the mark of a header's second `answer`."""
    name = plain_name(_COPY.sub("", column))
    return _SPELLINGS.get(name.replace("_", ""), plain_name(column))


def distinct(names: Iterable[str]) -> list[str]:
    """The second `answer` becomes `answer (2)`, so that a mapping can tell the two apart."""
    found: dict[str, None] = {}
    for name in names:
        own, copy = name, 1
        while own in found:
            own = f"{name} ({(copy := copy + 1)})"
        found[own] = None
    return list(found)


def numbered(column: str) -> tuple[str, int] | None:
    found = _NUMBERED.fullmatch(plain_name(column))
    return (found[1], int(found[2])) if found else None


def is_chunk_name(stem: str) -> bool:
    return bool(_CHUNK.fullmatch(stem))


def is_about_chunks(column: str) -> bool:
    """Such as `reference_contexts`, but not `chunk_ids`."""
    return is_chunk_name(plain_name(column).rpartition("_")[2])


def parse_mapping(pairs: Iterable[str]) -> dict[str, str | list[str]]:
    columns: dict[str, list[str]] = {}
    for pair in pairs:
        name, _, column = (part.strip() for part in pair.partition("="))
        field = RATING if plain_name(name) == RATING else FIELD_BY_NAME.get(plain_name(name))
        if not field or not column:
            raise InputError(f"Cannot map {pair!r}. Give FIELD=COLUMN for: {', '.join(MAPPABLE)}.")
        earlier = columns.get(field, []) if field in _OF_SEVERAL_COLUMNS else []
        columns[field] = [*earlier, column]
    return {field: named if len(named) > 1 else named[0] for field, named in columns.items()}
