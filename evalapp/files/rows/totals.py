"""Recognises a row of totals under a table, by a label such as "Mean" in one of many languages."""

import re

_WORDS = """mean average avg median total totals subtotal sum overall summary min max std stdev
    count grand all score scores value result results aggregate
    mittelwert durchschnitt summe gesamt gesamtergebnis ergebnis insgesamt ø
    moyenne médiane somme général générale promedio media mediana suma general média soma geral
    totale somma complessivo gemiddelde totaal som gjennomsnitt snitt totalt medel medelvärde summa
    gennemsnit keskiarvo yhteensä średnia razem průměr celkem átlag összesen ortalama toplam genel
    среднее средняя значение итого итог общий всего сумма середнє разом trung bình tổng cộng rata
    jumlah 平均 平均值 平均値 平均分 均值 合计 总计 合計 總計 総計
    평균 합계 총계 المتوسط المجموع ממוצע"""
_TOTALS_WORDS = frozenset(_WORDS.split())
_MAX_LABEL_LENGTH = 40


def is_totals_row(texts: list[str]) -> bool:
    """Whether a row's question, answer, chunks and reference hold no more than one such label."""
    filled = [text for text in texts if text.strip(" -–")]
    return len(filled) <= 1 and all(map(_is_totals_label, filled))


def _is_totals_label(cell: str) -> bool:
    """Also true of an empty cell, and of "Mean (n=40):"."""
    if len(cell) > _MAX_LABEL_LENGTH:
        return not cell.strip()
    words = re.findall(r"[^\s:：.,*/-]+", re.sub(r"\(.*\)", "", cell.lower()))
    return _TOTALS_WORDS.issuperset(words)
