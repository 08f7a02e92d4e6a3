import pytest

from rnnport.tables.formulas import Formula
from rnnport.tables.options import Names

NAMES = Names(["Body mass", "age", "site", "y"], "d.csv")


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("y ~ . - site", "~ . - site"),
        ("d$y ~ d$AGE + ns(d$Body.mass, 2) - 1", "~ age + ns(`Body mass`, 2) - 1"),
        ("factor(y) ~ cut(age, c(0, 9, Inf), right = F)", "~ cut(age, c(0, 9, Inf), right = F)"),
    ],
)
def test_the_right_side_names_columns_as_the_file_does(text, right):
    formula = Formula(text, NAMES)
    assert formula.target == "y"
    assert formula.features(NAMES.columns[:-1]) == right


def test_two_tables_are_refused():
    with pytest.raises(ValueError, match="the tables test and train"):
        Formula("train$y ~ test$age", NAMES)
