"""The public interface. Editors and type checkers read this file, and so does `__init__.py`."""

from .analysis.answering.predictions import Predictions as Predictions
from .analysis.answering.pretrained import Pretrained as Pretrained
from .analysis.evaluation import evaluate as evaluate
from .analysis.interventions.editing import edit_weights as edit_weights
from .analysis.interventions.intervene import intervene as intervene
from .analysis.interventions.variables import Variable as Variable
from .analysis.negation import negation_map as negation_map
from .analysis.node_vectors import node_vectors as node_vectors
from .analysis.prediction import predict as predict, predict_file as predict_file
from .analysis.probing import probe as probe
from .base.errors import (
    DataWarning as DataWarning,
    DivergenceError as DivergenceError,
    InputError as InputError,
)
from .checks.device_check import check_device as check_device
from .checks.gradcheck import gradcheck as gradcheck
from .checks.model_contract import check_model as check_model
from .data.download import download as download
from .data.example_files import read_pairs as read_pairs, write_pairs as write_pairs
from .data.examples import Dataset as Dataset, Example as Example
from .data.splits import hold_out as hold_out
from .data.word_vectors import (
    WordVectors as WordVectors,
    read_vectors as read_vectors,
    write_vectors as write_vectors,
)
from .distributional.composing.functor import WordTensor as WordTensor, contract as contract
from .distributional.composing.meaning import compose as compose
from .distributional.composing.truth import truth_vector as truth_vector
from .distributional.grammar.word_types import reductions as reductions
from .distributional.scoring.similarity import similarity as similarity
from .distributional.spaces.building import build_vectors as build_vectors
from .distributional.spaces.inclusion import inclusion as inclusion
from .distributional.spaces.parsing import parse_corpus as parse_corpus
from .distributional.spaces.space import cosine as cosine, neighbours as neighbours
from .experiments.compare import compare as compare
from .experiments.reproduce import reproduce as reproduce
from .experiments.workflow import sweep as sweep, train as train
from .logic.conventions import Conventions as Conventions
from .logic.drawing import draw_world as draw_world
from .logic.lexicon import Lexicon as Lexicon, read_lexicon as read_lexicon
from .logic.oracle import Oracle as Oracle
from .logic.relate import relate as relate
from .logic.worlds import World as World
from .models.composition import Composition as Composition
from .models.lookup import get_composition as get_composition, register_model as register_model
from .models.sequence_encoder import Encoder as Encoder
from .reporting.geometry_plots import picture as picture
from .reporting.report import report as report, to_frame as to_frame
from .settings.config import Config as Config
from .settings.recipes import configure as configure
from .tasks.auditing.audit import audit as audit, relabel as relabel
from .tasks.english.export import export_probe as export_probe
from .tasks.generate import generate as generate
from .tasks.quantifier_sentences import to_compquant as to_compquant
from .training.building import build_network as build_network
from .training.hosts import connect as connect
from .training.network import Network as Network
from .training.run import Run as Run, load_run as load_run
from .trees.tree import Tree as Tree, parse_tree as parse_tree

__version__: str
