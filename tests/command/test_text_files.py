"""Tables and lists of labels, as they are saved."""

from pathlib import Path

import pytest

from tests.command import models

VALUES = [[1.5, -2, 0.25], [1234.5, 0, 7]]
NAMES = ["cat", "tench, Tinca tinca", "10 cents"]


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2,0.25\n1234.5,0,7",
        "\ufeff1.5,-2,0.25\r\n1234.5,0,7\r\n",
        "1.5,-2,0.25\r1234.5,0,7\r",
        "a,b,c\n1.5,-2,0.25\n\n1234.5,0,7\n\n",
        "Run 3; by Ann, 2024\n\nx,y,z\n1.5, -2, 0.25\n1234.5, 0, 7\n",
        "Export,,\n,,\nx,y,z\n1.5,-2,0.25,\n1234.5,0,7,\n,,\n",
        "Year,2024\nx,y,z\n1.5,-2,0.25\n1234.5,0,7\n",
        "x;y;z\n1,5;-2;0,25\n1234,5;0;7\n",
        "1,5;\u22122;0,25\n1.234,5;0;7\n",
        "1,5\t-2\t0,25\n1\u00a0234,5\t0\t7\n",
        '"1,5","-2","0,25"\n"1234,5","0","7"\n',
        '1.5,-2,.25\n"1,234.5",0,7\n',
        "sep=;\n1.5;-2;0.25\n1234.5;0;7\n",
        "# x y z\n1.5e+00 -2.0e+00 2.5e-01\n1.2345E3   0 7\n",
        ",0,1,2\n0,1.5,-2,0.25\n1,1234.5,0,7\n",
        ",x,y,z\n0,1.5,-2,0.25\n1,1234.5,0,7\n",
        "0,1,2\n1.5,-2,0.25\n1234.5,0,7\n",
    ],
)
def test_every_form_of_a_table_gives_the_same(flexlite, text):
    assert flexlite.output(models.echo([1, 3]), write("x.csv", text))["values"] == VALUES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n4,5\n6,7,8", "line 2 has 2 values, starting with '4', but other lines have 3"),
        ("1,2,3\n4,,6", "line 2, value 2: the value is missing"),
        ("x,y,z\n1,n/a,-\n4,5,6", "line 2, value 2: 'n/a' is not a number"),
        ("x,y,z\nn/a,n/a,n/a\n4,5,6", "line 2, value 1: 'n/a' is not a number"),
        ("1,2,3\n4,5,6\nTotal,7,9", "line 3, value 1: 'Total' is not a number"),
        ("1,2,3\n#DIV/0!,5,6", "line 2, value 1: '#DIV/0!' is not a number"),
        ("1,234;2;3", "'1,234' may have decimals or thousands"),
        ("1.234;2;3", "'1.234' may have decimals or thousands"),
        ("1,5;2.5;3", "'2.5' is not a number with the decimal mark ','"),
        ("x,y,z\n", "has no row that is mostly numbers"),
        ("1,2\n3,4", "has the shape [2,2], which does not fit"),
        ("", "x.csv is empty"),
    ],
)
def test_a_doubtful_table_is_refused(flexlite, text, message):
    assert message in flexlite.refusal("run", models.echo([-1, 3]), write("x.csv", text))


def test_options_settle_a_table(flexlite):
    def values(text, *words, encoding="utf-8", shape=(-1, 2)):
        return flexlite.output(models.echo(shape), write("x.csv", text, encoding), *words)["values"]

    assert values("1,234;2", "--decimal", "comma") == [[1.234, 2]]
    assert values("1,234;2", "--decimal", "point") == [[1234, 2]]
    assert values("x\n0,5\n1,5\n", "--decimal", "comma", shape=[-1, 1]) == [[0.5], [1.5]]
    log = "Log\nDay,Note,Low,High\n2024-01-02,wet,3,9\n"
    assert values(log, "--columns", "high,Low") == [[9, 3]]
    assert values(log, "--columns", "3-4") == [[3, 9]]
    assert values("1\t2", "--encoding", "utf-16", encoding="utf-16") == [[1, 2]]
    assert "--encoding utf-16" in flexlite.refusal("run", "model.tflite", "x.csv")
    message = flexlite.refusal("run", "model.tflite", write("x.csv", log), "--columns", "Mean")
    assert "Line 2 has: Day, Note, Low, High" in message


def labels_of(flexlite, model, *words):
    (top,) = flexlite.output(model, "x=[3,2,1]", *words)["top"]
    return [entry["label"] for entry in top]


@pytest.mark.parametrize(
    "text",
    [
        "cat\ntench, Tinca tinca\n10 cents",
        "\ufeffcat\r\ntench, Tinca tinca\r\n10 cents\r\n\r\n",
        "\ncat \n\ntench, Tinca tinca\n\n10 cents\n",
        "Label\ncat\ntench, Tinca tinca\n10 cents\n",
        "My classes, of 2024\n\ncat\ntench, Tinca tinca\n10 cents\n",
        "background\ncat\ntench, Tinca tinca\n10 cents\n",
        'cat;\n"tench, Tinca tinca";\n10 cents;\n;\n',
        "0 cat\n1 tench, Tinca tinca\n2 10 cents\n",
        "1. cat\n2. tench, Tinca tinca\n3. 10 cents\n",
        "id;name\n2;10 cents\n0;cat\n1;tench, Tinca tinca\n",
        "Name;Label;Note\n10 cents;2.0;\ncat;0.0;checked\ntench, Tinca tinca;1.0;\n",
        'index,mid,display_name\n0,/m/a,cat\n1,/m/b,"tench, Tinca tinca"\n2,/m/c,10 cents\n',
    ],
)
def test_every_form_of_labels_gives_the_same(flexlite, text):
    assert labels_of(flexlite, models.echo([1, 3]), "-l", write("names.txt", text)) == NAMES


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_labels_for_the_classes_of_a_detector(flexlite, dtype):
    words = "x=[2,0]", "-l", write("names.txt", "cat\ndog\nbird\n")
    assert flexlite.output(models.echo([1, 2], dtype), *words)["labels"] == ["bird", "cat"]


def test_labels_from_the_model_and_from_json(flexlite):
    notes = models.metadata(labels="names.txt")
    model = models.echo([1, 3], notes=notes, packed={"names.txt": "a\r\n\r\nc\r\n"})
    assert labels_of(flexlite, model) == ["a", "", "c"]
    mine = write("config.json", '{"id2label": {"0": "x", "2": "z"}}')
    assert labels_of(flexlite, model, "--labels", mine) == ["x", None, "z"]
    outcome = flexlite("run", models.echo([1, 3], notes=notes), "x=[3,2,1]")
    assert (outcome.status, "cannot read the packed file" in outcome.err) == (0, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\nb", "has 2 labels, but the model has 3 classes; if the model's first is a background"),
        ("a\nb\nc\nd", "has 4 labels, but the model has 3 classes; if 'a' is a heading"),
        ("0 a\n1 b\n7 c", "has a label for class 7"),
    ],
)
def test_labels_that_do_not_fit_are_refused(flexlite, text, message):
    assert message in flexlite.refusal("run", models.echo([1, 3]), "-l", write("names.txt", text))
