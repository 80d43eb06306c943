"""`textcat evaluate`"""

from textcat.cli import arguments
from textcat.cli.reports import print_report
from textcat.cli.terminal import print_json


def evaluate(
    model_path: arguments.ModelPath,
    file: arguments.File,
    text: arguments.TextColumns = None,
    label: arguments.LabelColumns = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Measure a model on a labelled file."""
    from textcat.evaluation.evaluate import evaluate
    from textcat.model import load

    model = load(model_path)
    report = evaluate(model, arguments.read_corpus(file, text, label))
    if as_json:
        print_json(report.to_dict())
    else:
        print_report(report, model.multi_label, most_labels=20)
