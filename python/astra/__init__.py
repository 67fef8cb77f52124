"""astra simulates distributed training: how long a job takes on a cluster, and why.

Each command of the program is a function here, and each of its flags a keyword:

    step = astra.simulate(workload="llama3-8b", cluster="dgx-h100", npus=64, plan={"zero": 2})
    step.time_ns, step.plan.tp, step.to_dict()
"""

from . import _commands, _core
from ._errors import AstraWarning, InputError, UsageError
from ._own_work import Network, Operation, Schedule, Workload
from ._result import Record, Result, Table

__version__ = _core.version

globals().update({name: command.function() for name, command in _commands.COMMANDS.items()})

__all__ = [
    "AstraWarning",
    "InputError",
    "Network",
    "Operation",
    "Record",
    "Result",
    "Schedule",
    "Table",
    "UsageError",
    "Workload",
    *_commands.COMMANDS,
]
