"""The public interface. Editors and type checkers read this file, and so does `__init__.py`."""

from .analysis.editing import edit_weights as edit_weights
from .analysis.geometry import negation_map as negation_map, node_vectors as node_vectors
from .analysis.interventions import Variable as Variable, intervene as intervene
from .analysis.prediction import predict as predict, predict_file as predict_file
from .analysis.probing import probe as probe
from .checks.device_check import check_device as check_device
from .checks.gradcheck import gradcheck as gradcheck
from .checks.model_contract import check_model as check_model
from .core.composition import Composition as Composition
from .core.optimizers import register_optimizer as register_optimizer
from .distributional.compose import compose as compose
from .distributional.corpus import parse_corpus as parse_corpus
from .distributional.counting import build_vectors as build_vectors
from .distributional.functor import contract as contract
from .distributional.methods import WordTensor as WordTensor
from .distributional.similarity import similarity as similarity
from .distributional.space import cosine as cosine, inclusion as inclusion, neighbours as neighbours
from .distributional.truth import truth_vector as truth_vector
from .distributional.word_types import reductions as reductions
from .errors import DataWarning as DataWarning, DivergenceError as DivergenceError, InputError as InputError
from .io.download import download as download
from .io.example_files import read_pairs as read_pairs, write_pairs as write_pairs
from .io.word_vectors import (
    WordVectors as WordVectors,
    read_vectors as read_vectors,
    write_vectors as write_vectors,
)
from .logic.conventions import Conventions as Conventions
from .logic.lexicon import Lexicon as Lexicon, read_lexicon as read_lexicon
from .logic.oracle import Oracle as Oracle
from .logic.relate import relate as relate
from .logic.worlds import World as World, draw_world as draw_world
from .probes.offline import Predictions as Predictions, export_probe as export_probe
from .probes.pretrained import Pretrained as Pretrained
from .probes.problems import problems as problems, reward as reward
from .runs.building import build_network as build_network
from .runs.evaluation import evaluate as evaluate
from .runs.hosts import connect as connect
from .runs.network import Network as Network
from .runs.run import Run as Run, load_run as load_run, to_run as to_run
from .runs.train import sweep as sweep, train as train
from .settings.config import Config as Config
from .settings.recipes import configure as configure
from .studies.compare import compare as compare
from .studies.plots import draw_ladder as draw_ladder, picture as picture
from .studies.report import report as report, to_frame as to_frame
from .studies.reproduce import reproduce as reproduce
from .tasks.audit import audit as audit, relabel as relabel
from .tasks.generate import generate as generate
from .tasks.languages import to_compquant as to_compquant
from .tasks.splits import hold_out as hold_out
from .trees.examples import Dataset as Dataset, Example as Example
from .trees.tree import Tree as Tree, parse_tree as parse_tree
from .zoo.lookup import get_composition as get_composition, register_model as register_model
from .zoo.readers import Encoder as Encoder

__version__: str
