from xml.etree import ElementTree

from tests.comparison.rows import scored

X = "external.x"


def values(*given, **fields):
    return [scored(n, None, fields, x=value) for n, value in enumerate(given)]


def cases(path="junit.xml"):
    found = ElementTree.parse(path).iter("testcase")
    return {case.get("name"): " ".join(mark.tag for mark in case) for case in found}
