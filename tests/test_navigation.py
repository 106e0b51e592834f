"""The header says where one is."""

import re

import pytest

from tests.cast import Person, dataset_of, row

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("path", "current"),
    [("/", ["Datasets"]), ("/questions/", ["Import"]), ("/judges/", ["Judges"]), ("/none/", [])],
)
def test_the_open_page_is_marked_outside_a_dataset(path, current):
    page = Person("admin", dataset_of(row()), "admin").client.get(path)
    assert re.findall(r'aria-current="page">([^<]+)', page.text) == current
