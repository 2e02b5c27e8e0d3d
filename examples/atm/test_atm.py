"""Tests of the cash machine, made from its model. Run them with `pytest examples/atm`."""

from cash_machine import CashMachineV2

import fewest


class Adapter:
    """One method for each input of the model. Each returns what the system did in answer."""

    def __init__(self, system):
        self.system = system

    @property
    def current_state(self):
        return self.system.screen

    def card(self, pin, balance):
        self.system.insert_card(pin, balance)
        return self._actions()

    def pin(self, entered):
        self.system.enter_pin(entered)
        return self._actions()

    def withdraw(self, amount):
        self.system.press("withdraw", amount)
        return self._actions()

    def balance(self):
        self.system.press("balance")
        return self._actions()

    def exit(self):
        self.system.press("exit")
        return self._actions()

    def _actions(self):
        actions, self.system.actions = self.system.actions, []
        return actions


@fewest.scenarios("v2.yaml")
def test_every_transition(scenario):
    scenario.run(lambda: Adapter(CashMachineV2()))


@fewest.scenarios("v2.yaml", since="v1.yaml")
def test_the_change(scenario):
    scenario.run(lambda: Adapter(CashMachineV2()))
