"""The regression tests on the old system, where they fail: `pytest examples/atm/old_version.py`."""

from cash_machine import CashMachineV1
from test_atm import Adapter

import fewest


@fewest.scenarios("v2.yaml", since="v1.yaml")
def test_the_change(scenario):
    scenario.run(lambda: Adapter(CashMachineV1()))
