"""The library behind the companion to Yasumoto and Tanaka's paper on the universality of reservoir systems."""

from .design.cost import Cost, step_cost
from .design.esn import EchoStateNetwork
from .design.export import reservoirpy_arguments
from .design.families import TargetFamily, sinusoid_family
from .design.floor import Floor, error_floor
from .design.polynomials import PolynomialFeatures
from .design.readouts import fit_readout
from .design.reservoir import design_reservoir
from .design.scoring import run_with_noise, score
from .design.search import WorstCase, worst_case
from .design.splines import Round, SplineReservoir
from .design.storage import load, save
from .design.tuning import best_reservoir, tuned_esn, tuned_polynomials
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
from .theory.complexity import largest_shattered, linear_sign_patterns, sign_patterns
from .theory.covering import Covering
from .theory.extension import FittedSystem, fit_target
from .theory.family import Family, Groups
from .theory.grids import Grid, covering_number, covering_number_bound, covering_radius, greedy_packing
from .theory.sizing import balanced_cascade, log10_nodes_bound, rate_constant, reservoir_for
from .theory.slack import gap_causes
from .theory.universal import Readout, UniversalReservoir
from .theory.volterra import require_holomorphic, volterra_error_bound, volterra_readout

__all__ = [
    "KAPPA",
    "Cascade",
    "Concatenation",
    "Cost",
    "Covering",
    "Distance",
    "Domain",
    "EchoStateNetwork",
    "Family",
    "FittedSystem",
    "Floor",
    "GaussianSystem",
    "Graft",
    "Grid",
    "Groups",
    "HypothesisError",
    "LinearSystem",
    "Logistic",
    "Network",
    "PolynomialFeatures",
    "Rate",
    "ReLU",
    "Readout",
    "Round",
    "SigSAS",
    "SinusoidSystem",
    "SplineReservoir",
    "StepMeasure",
    "System",
    "Target",
    "TargetClass",
    "TargetFamily",
    "TooLargeError",
    "UniversalReservoir",
    "WorstCase",
    "allowed_map_error",
    "approximate",
    "balanced_cascade",
    "best_reservoir",
    "cascade",
    "concatenate",
    "covering_number",
    "covering_number_bound",
    "covering_radius",
    "design_reservoir",
    "error_floor",
    "extreme_members",
    "filter_distance",
    "filter_error_bound",
    "fit_rate",
    "fit_readout",
    "fit_target",
    "gap_causes",
    "greedy_packing",
    "largest_shattered",
    "linear_sign_patterns",
    "load",
    "log10_nodes_bound",
    "map_error_bound",
    "memory_error_bound",
    "probe_inputs",
    "random_members",
    "rate_constant",
    "require_holomorphic",
    "reservoir_for",
    "reservoirpy_arguments",
    "run",
    "run_with_noise",
    "save",
    "scalar_error_bound",
    "score",
    "sign_patterns",
    "sinusoid_family",
    "smallest_N",
    "smallest_order",
    "step_cost",
    "sup_distance",
    "sup_norm",
    "tuned_esn",
    "tuned_polynomials",
    "volterra_error_bound",
    "volterra_readout",
    "worst_case",
]
