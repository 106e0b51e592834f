"""Finds the texts of retrieved documents, in the shapes that libraries and vector stores give."""

from typing import Any

# Keys are tried in this order.
_TEXT_KEYS = (
    "page_content", "pageContent", "content", "text", "document", "chunk", "chunk_text", "passage",
)  # fmt: skip
_WRAPPERS = ("kwargs", "node", "text_resource", "payload", "entity", "_source", "metadata")
_LIST_KEYS = (
    "documents", "docs", "chunks", "passages", "nodes", "results", "retrievalResults", "matches",
    "points", "hits", "context", "contexts",
)  # fmt: skip


def chunks_in(returned: Any) -> list[str] | None:
    """The texts in order. None unless it is a list of documents that each have a text."""
    if isinstance(returned, dict):
        lists = (returned[key] for key in _LIST_KEYS if key in returned)
        return chunks_in(next(lists, None))
    if not isinstance(returned, list):
        return None
    if len(returned) == 1 and _is_list_of_texts(returned[0]):  # Chroma has a list for each query.
        returned = returned[0]
    texts = [text_of_document(document) for document in returned]
    # A list of single words holds ids, or the class names of objects that could not be printed.
    are_names = _is_list_of_texts(returned) and all(map(_is_a_name, texts))
    return None if are_names or not all(texts) else texts


def text_of_document(document: Any) -> str:
    if isinstance(document, str):
        return document
    if isinstance(document, list) and len(document) == 2 and isinstance(document[1], int | float):
        return text_of_document(document[0])  # It comes with its score.
    if not isinstance(document, dict):
        return ""
    inner = (document[key] for key in _WRAPPERS if isinstance(document.get(key), dict))
    candidates = (*(document.get(key) for key in _TEXT_KEYS), *inner)
    return next(filter(None, map(text_of_document, candidates)), "")


def are_langchain_documents(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(item, dict) and "page_content" in item for item in value
    )


def _is_list_of_texts(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, str) for item in value)


def _is_a_name(text: str) -> bool:
    return text.isascii() and len(text.split()) == 1
