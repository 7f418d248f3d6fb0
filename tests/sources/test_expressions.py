import pytest

from dementia_kit import InputError
from tests.making import clinic, cohort_of


@pytest.mark.parametrize(
    "sql",
    [
        "(SELECT content FROM read_text('{file}'))",
        "1 FROM read_csv('{file}')",
        "1; COPY (SELECT 1) TO '{file}'",
        "1) AS value FROM visits; COPY (SELECT 1) TO '{file}'; SELECT (1",
        "1; LOAD no_such_extension",
        "lead(MMSE) OVER ()",
        "max(MMSE)",
        "random()",
    ],
)
def test_sql_sees_one_row_and_no_file(tmp_path, sql):
    file = tmp_path / "mine.csv"
    file.write_text("1\n")
    with pytest.raises(InputError, match="SQL"):
        cohort_of(clinic(5), variables={"x": {"sql": sql.format(file=file)}})
    assert file.read_text() == "1\n"


def test_a_rule_that_leaves_nobody_is_named():
    with pytest.raises(InputError, match='nobody is left at the step "Less: under 200"'):
        cohort_of(clinic(5), keep=[{"sql": "age >= 200", "reason": "under 200"}])
