import re
import warnings

import pytest
from conftest import ROOT

import tensornli
from tensornli.cli import command
from tensornli.cli.main import COMMANDS
from tensornli.settings.recipes import departures
from tensornli.studies import experiment_names
from tensornli.studies.plan import check_references, rows_of
from tensornli.studies.study_file import TrainingStudy, find_studies
from tensornli.studies.training import folders_for, run_name
from tensornli.tasks.laws import TREE_LAWS
from tensornli.zoo.lookup import build_classifier

FILES = find_studies(experiment_names())
TRAINING = [name for name, file in FILES.items() if isinstance(file.study(), TrainingStudy)]


def rows_in(name):
    return {row.name: row for row in rows_of(FILES[name].study(), FILES[name])}


@pytest.mark.parametrize("name", TRAINING)
def test_each_experiment_is_well_formed(name):
    study, rows = FILES[name].study(), rows_in(name)
    check_references(study, FILES[name], rows, TREE_LAWS if study.probes == ["all"] else study.probes)
    with warnings.catch_warnings(action="error"):  # No row has a setting that its model does not read.
        configs = [tensornli.configure(**row.table.others) for row in rows.values()]
    tables = [study.data[row.data_key] for row in rows.values()]
    folders = {
        (run_name(config, table.labels, table.compquant), table.change, row.table.edit)
        for config, table, row in zip(configs, tables, rows.values(), strict=True)
    }
    assert len(folders) == len(rows)
    for config in configs:
        assert tensornli.configure(config.model, config.recipe, **departures(config)) == config


def test_encoders_has_29_models_and_tunes_each_for_five_seeds_or_more():
    rows = rows_in("encoders").values()
    assert len({row.table.others["model"] for row in rows}) >= 29
    assert all(row.seeds >= 5 and len(row.table.tune["learning_rate"]) >= 3 for row in rows)


def test_the_docs_list_every_experiment():
    page = (ROOT / "docs" / "studies.md").read_text("utf-8")
    table = page[page.index("| `--experiment`") :].partition("\n\n")[0]
    first_cells = " ".join(line.split("|")[1] for line in table.splitlines())
    assert set(re.findall(r"`(\w+)`", first_cells)) == set(FILES)


def test_the_wide_trnn_matches_the_trntn_in_parameters():
    rows = rows_in("placement")
    wide, tensor = (
        build_classifier(tensornli.configure(**rows[name].table.others), 20, 7).parameter_count()
        for name in ("no tensor, 90/270", "in both")
    )
    assert wide == pytest.approx(tensor, rel=0.01)


def test_the_pretrained_models_stand_beside_the_very_runs_of_the_ladders_experiment():
    (beside,) = find_studies(ROOT / "launch" / "ladder_models.toml").values()
    for key in ("seeds", "learnt_at", "data", "defaults", "models"):
        assert beside.content[key] == FILES["ladder"].content[key]


def test_the_flagfile_names_real_experiments():
    path = ROOT / "launch" / "whole_thesis.flags"
    given = COMMANDS["reproduce"].parse([f"--flagfile={path}"])
    assert set(given.experiment.split(",")) <= set(FILES) and not command.settings(given)


def test_only_missing_seeds_get_a_new_folder(tmp_path):
    for name in ("m_seeds0-3", "m_seeds9-9", "m-l2=1_seeds4-4"):
        (tmp_path / name).mkdir()
    found = folders_for(tmp_path, "m", [2, 3, 4, 5, 7])
    assert [path.name for path in found] == ["m_seeds0-3", "m_seeds4-5", "m_seeds7-7"]
