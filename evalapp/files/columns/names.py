"""The names that Ragas, DeepEval and people give to the fields of a row, from sure to doubtful."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from labeling.errors import InputError

SURE_NAMES = {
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
# A lesser name counts only where the row has no sure name for the field.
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
# A last resort often means something else. It counts only where no other column holds the field.
# Otherwise its column becomes a tag, without a warning.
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
MADE_CALLS = ("tools_called", "tool_calls")
EXPECTED_CALLS = ("expected_tools", "reference_tool_calls", "expected_tool_calls")
RATING = "rating"  # No name gives this field. The user has to say that people gave the marks.
# With a key after it, this is the field of a column that holds answers to that own question.
LABELS = "labels:"
CONVERSATION_ID = "conversation_id"
MAPPABLE = (*SURE_NAMES, CONVERSATION_ID, RATING)
_FIELDS_WITH_SEVERAL_COLUMNS = ("contexts", RATING)
FieldMapping = Mapping[str, str | list[str]]  # a column or several, by field


def index_by_name(names_by_field: dict[str, str]) -> dict[str, str]:
    return {name: field for field, names in names_by_field.items() for name in names.split()}


FIELD_BY_SURE_NAME = {name: field for field, names in SURE_NAMES.items() for name in names}
FIELD_BY_LESSER_NAME = index_by_name(_LESSER_NAMES)
FIELD_BY_LAST_RESORT = index_by_name(_LAST_RESORTS)
_FIELD_BY_ANY_NAME = FIELD_BY_LAST_RESORT | FIELD_BY_LESSER_NAME | FIELD_BY_SURE_NAME
_NAME_BY_LETTERS = {name.replace("_", ""): name for name in _FIELD_BY_ANY_NAME}

# context_1, Chunk 2, contexts.0, retrieved_contexts[3], passage4
_NUMBERED = re.compile(r"(.*?[^\W\d_])_?(\d{1,4})")
_CHUNK_NAME = re.compile(r"(retrieved_|retrieval_)?(context|chunk|passage|document|doc)s?(_text)?")
_COPY_MARK = re.compile(r" \(\d+\)$")  # as in `answer (2)`


@lru_cache(maxsize=4096)
def plain_name(column: str) -> str:
    """`actualOutput`, `Actual Output` and `ACTUAL-OUTPUT` are all `actual_output`."""
    without_camel_case = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column)
    return "_".join(re.findall(r"[^\W_]+", without_camel_case.lower()))


@lru_cache(maxsize=4096)
def known_name(column: str) -> str:
    """Like `plain_name`, but also reads `USERINPUT` as `user_input`, and `answer (2)` as `answer`.

    It does so only for the names in this module. `note (2)` stays `note_2`.
    """
    letters = plain_name(_COPY_MARK.sub("", column)).replace("_", "")
    return _NAME_BY_LETTERS.get(letters, plain_name(column))


def field_named(column: str) -> str | None:
    """The field for which the column has a sure name, a lesser name or a last resort."""
    return _FIELD_BY_ANY_NAME.get(known_name(column))


def make_distinct(names: Iterable[str]) -> list[str]:
    """The second `answer` becomes `answer (2)`, so that a mapping can tell the two apart."""
    distinct_names: dict[str, None] = {}  # The keys serve as an ordered set.
    for name in names:
        candidate, copy_number = name, 1
        while candidate in distinct_names:
            copy_number += 1
            candidate = f"{name} ({copy_number})"
        distinct_names[candidate] = None
    return list(distinct_names)


def stem_and_number(column: str) -> tuple[str, int] | None:
    """`Chunk 2` gives `chunk` and 2. None for a name that does not end in a number."""
    match = _NUMBERED.fullmatch(plain_name(column))
    return (match[1], int(match[2])) if match else None


def is_chunk_name(stem: str) -> bool:
    return bool(_CHUNK_NAME.fullmatch(stem))


def is_about_chunks(column: str) -> bool:
    """True of `reference_contexts`, but not of `chunk_ids`."""
    return is_chunk_name(plain_name(column).rpartition("_")[2])


def parse_mapping(
    pairs: Iterable[str], question_keys: Iterable[str] = ()
) -> dict[str, str | list[str]]:
    """Reads the user's pairs, such as `answer=Bot reply`, into the columns of each field."""
    of_questions = {plain_name(key): LABELS + key for key in question_keys}
    columns_by_field: dict[str, list[str]] = {}
    for pair in pairs:
        typed_field, _, column = pair.partition("=")
        name, column = plain_name(typed_field), column.strip()
        field = name if name in (RATING, CONVERSATION_ID) else FIELD_BY_SURE_NAME.get(name)
        field = of_questions.get(name, field)
        if not field or not column:
            raise InputError(
                f"Cannot map {pair!r}. Give FIELD=COLUMN for: {', '.join(MAPPABLE)}, "
                "or the key of an own question that the dataset has."
            )
        if field in _FIELDS_WITH_SEVERAL_COLUMNS or field.startswith(LABELS):
            columns_by_field.setdefault(field, []).append(column)
        else:
            columns_by_field[field] = [column]
    return {
        field: columns if len(columns) > 1 else columns[0]
        for field, columns in columns_by_field.items()
    }
