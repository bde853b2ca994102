"""The library behind the companion to Yasumoto and Tanaka's paper on the universality of reservoir systems."""

from .measure.distance import Distance
from .measure.filters import filter_distance, filter_error_bound
from .measure.maps import sup_distance, sup_norm
from .measure.rates import Rate, fit_rate
from .measure.worst_input import probe_inputs
from .systems.activations import Logistic, ReLU
from .systems.arguments import HypothesisError, TooLargeError
from .systems.composition import Cascade, Concatenation, cascade, concatenate
from .systems.domain import Domain
from .systems.gaussians import GaussianSystem
from .systems.graft import Graft
from .systems.linear import LinearSystem
from .systems.members import extreme_members, random_members
from .systems.network import Network
from .systems.sigsas import SigSAS
from .systems.simulation import run
from .systems.sinusoids import SinusoidSystem
from .systems.system import System
from .systems.targets import Target, TargetClass
from .theory.barron import StepMeasure, approximate
from .theory.bounds import (
    KAPPA,
    allowed_map_error,
    map_error_bound,
    memory_error_bound,
    scalar_error_bound,
    smallest_N,
    smallest_order,
)
from .theory.complexity import largest_shattered, sign_patterns
from .theory.covering import Covering
from .theory.extension import FittedSystem, fit_target
from .theory.family import Family, Groups
from .theory.grids import Grid, covering_number_bound, covering_radius, greedy_packing
from .theory.sizing import balanced_cascade, log10_nodes_bound, rate_constant, reservoir_for
from .theory.universal import Readout, UniversalReservoir
from .theory.volterra import require_holomorphic, volterra_error_bound, volterra_readout

__all__ = [
    "KAPPA",
    "Cascade",
    "Concatenation",
    "Covering",
    "Distance",
    "Domain",
    "Family",
    "FittedSystem",
    "GaussianSystem",
    "Graft",
    "Grid",
    "Groups",
    "HypothesisError",
    "LinearSystem",
    "Logistic",
    "Network",
    "Rate",
    "ReLU",
    "Readout",
    "SigSAS",
    "SinusoidSystem",
    "StepMeasure",
    "System",
    "Target",
    "TargetClass",
    "TooLargeError",
    "UniversalReservoir",
    "allowed_map_error",
    "approximate",
    "balanced_cascade",
    "cascade",
    "concatenate",
    "covering_number_bound",
    "covering_radius",
    "extreme_members",
    "filter_distance",
    "filter_error_bound",
    "fit_rate",
    "fit_target",
    "greedy_packing",
    "largest_shattered",
    "log10_nodes_bound",
    "map_error_bound",
    "memory_error_bound",
    "probe_inputs",
    "random_members",
    "rate_constant",
    "require_holomorphic",
    "reservoir_for",
    "run",
    "scalar_error_bound",
    "sign_patterns",
    "smallest_N",
    "smallest_order",
    "sup_distance",
    "sup_norm",
    "volterra_error_bound",
    "volterra_readout",
]
