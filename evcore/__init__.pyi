"""What editors and mypy see in place of the lazy table of `__init__.py`. A test keeps the two alike."""

from credal_lab.files.reading import read_dissimilarities as read_dissimilarities
from credal_lab.files.reading import read_table as read_table
from credal_lab.files.saved import open_analysis as open_analysis
from credal_lab.scripting import plot as plot
from credal_lab.scripting import suggest as suggest
from evcore._utils.progress import progress as progress
from evcore.belief.combination import combine as combine
from evcore.belief.decisions import decide as decide
from evcore.belief.decisions import loss_matrix as loss_matrix
from evcore.belief.distance import distance as distance
from evcore.belief.masses import Masses as Masses
from evcore.classify.additive import EvidentialAdditive as EvidentialAdditive
from evcore.classify.bayes import GeneralizedBayes as GeneralizedBayes
from evcore.classify.calibrated import CalibratedFusion as CalibratedFusion
from evcore.classify.contextual import ContextualEKNN as ContextualEKNN
from evcore.classify.eknn import EKNN as EKNN
from evcore.classify.fusion import EvidentialFusion as EvidentialFusion
from evcore.classify.logistic import EvidentialLogistic as EvidentialLogistic
from evcore.classify.mixture import SoftLabelMixture as SoftLabelMixture
from evcore.classify.network import EvidentialNetwork as EvidentialNetwork
from evcore.classify.radial_basis import RadialBasis as RadialBasis
from evcore.classify.source_combiner import SourceCombiner as SourceCombiner
from evcore.cluster.comparison import compare_partitions as compare_partitions
from evcore.cluster.consensus import combine_partitions as combine_partitions
from evcore.cluster.ecm import ECM as ECM
from evcore.cluster.eknnclus import EKNNClus as EKNNClus
from evcore.cluster.evclus import EVCLUS as EVCLUS
from evcore.cluster.groupings import find_groupings as find_groupings
from evcore.cluster.mixture import BootstrapMixture as BootstrapMixture
from evcore.cluster.summary import summarize as summarize
from evcore.data.examples import load_example as load_example
from evcore.data.preparation import prepare as prepare
from evcore.data.soft_labels import read_labels as read_labels
from evcore.errors import FitWarning as FitWarning
from evcore.errors import InputError as InputError
from evcore.errors import TooLargeError as TooLargeError
from evcore.errors import TotalConflictError as TotalConflictError
from evcore.evaluation.evaluate import evaluate as evaluate

__version__: str
__all__: list[str]
