from .errors import InputError as InputError
from .fleet.fleet import Fleet as Fleet
from .fleet.lazy import LazyFleet as LazyFleet
from .fleet.lazy import read_fleet as read_fleet
from .fleet.lazy import scan_fleet as scan_fleet
from .methods.elm import ELMClassifier as ELMClassifier
from .methods.metrics import score_labels as score_labels
from .methods.selective.ensemble import SelectiveEnsembleClassifier as SelectiveEnsembleClassifier
from .methods.selective.gsdc import GSDC as GSDC
from .methods.tnpe.estimators import TNPE as TNPE
from .methods.tnpe.estimators import PearsonKMeans as PearsonKMeans
from .models.classifier import MeterClassifier as MeterClassifier
from .models.days import DayModel as DayModel
from .models.file import load_model as load_model
from .models.hierarchical_classifier import (
    HierarchicalBayesClassifier as HierarchicalBayesClassifier,
)
from .models.meters import MeterModel as MeterModel
from .models.patterns import PatternModel as PatternModel
from .models.training import update as update
from .output import write_table as write_table
from .parallel import workers as workers
from .reading.labels import read_labels as read_labels
from .report.demo import demo as demo
from .report.tnpe_plots import plot_behaviours as plot_behaviours
from .report.tnpe_plots import plot_statistics as plot_statistics
from .simulate import simulate_fleet as simulate_fleet
from .workflows.audit import audit as audit
from .workflows.changes import changes as changes
from .workflows.evaluate.result import Evaluation as Evaluation
from .workflows.evaluate.run import evaluate as evaluate
from .workflows.inspect import Inspection as Inspection
from .workflows.inspect import inspect as inspect
from .workflows.patterns import Patterns as Patterns
from .workflows.patterns import find_patterns as find_patterns
from .workflows.train import classify as classify
from .workflows.train import train as train
