import re
import warnings

import pytest
from conftest import ROOT

import tensornli
from tensornli.cli import flags
from tensornli.cli.main import COMMANDS
from tensornli.experiments.catalogue import EXPERIMENTS
from tensornli.experiments.run_folders import folders_for, run_name
from tensornli.models.classifier import Classifier
from tensornli.settings.recipes import departures

TRAINING = [name for name, experiment in EXPERIMENTS.items() if experiment.trains_networks]


@pytest.mark.parametrize("name", TRAINING)
def test_each_experiment_is_well_formed(name):
    experiment = EXPERIMENTS[name]
    names = [row.name for row in experiment.rows]
    with warnings.catch_warnings(action="error"):  # No row has a setting that its model does not read.
        configs = [tensornli.configure(**row.settings) for row in experiment.rows]
    folders = {
        run_name(c, row.labels, row.compquant) for c, row in zip(configs, experiment.rows, strict=True)
    }
    assert len(set(names)) == len(folders) == len(names)
    for each in (*experiment.claims, *experiment.comparisons):
        assert {each.row, each.versus or each.row} <= {*names, *experiment.best}
    for config in configs:
        assert tensornli.configure(config.model, config.recipe, **departures(config)) == config
    # The other tasks have no dev fold, so their trials would see the test set.
    assert all(row.task == "quantifiers" for row in experiment.rows if row.trials)


def test_the_docs_list_every_experiment():
    page = (ROOT / "docs" / "experiments.md").read_text("utf-8")
    table = page[page.index("| `--experiment`") :].partition("\n\n")[0]
    first_cells = " ".join(line.split("|")[1] for line in table.splitlines())
    assert set(re.findall(r"`(\w+)`", first_cells)) == set(EXPERIMENTS)


def test_the_wide_trnn_matches_the_trntn_in_parameters():
    rows = {row.name: row for row in EXPERIMENTS["placement"].rows}
    wide, tensor = (
        Classifier.build(tensornli.configure(**rows[name].settings), 21, 7).parameter_count()
        for name in ("no tensor, 90/270", "in both")
    )
    assert wide == pytest.approx(tensor, rel=0.01)


def test_the_flagfile_names_real_experiments():
    path = ROOT / "launch" / "whole_thesis.flags"
    given = COMMANDS["reproduce"].parse([f"--flagfile={path}"])
    assert set(given.experiment.split(",")) <= set(EXPERIMENTS) and not flags.settings(given)


def test_only_missing_seeds_get_a_new_folder(tmp_path):
    for name in ("m_seeds0-3", "m_seeds9-9", "m-l2=1_seeds4-4"):
        (tmp_path / name).mkdir()
    found = folders_for(tmp_path, "m", [2, 3, 4, 5, 7])
    assert [path.name for path in found] == ["m_seeds0-3", "m_seeds4-5", "m_seeds7-7"]
