"""The system under test, in the two versions that v1.yaml and v2.yaml describe."""

MAX_WRONG_PINS = 3


class CashMachineV1:
    """Reacts to the card slot and the keypad by adding to `actions`."""

    def __init__(self):
        self.screen = "Idle"
        self.actions = []

    def insert_card(self, pin, balance):
        if self.screen == "Idle":
            self._pin, self._balance, self._wrong_pins = pin, balance, 0
            self._go("Locked", ("Prompt", "PIN"))

    def enter_pin(self, pin):
        if self.screen != "Locked":
            return
        if pin == self._pin:
            self._go("Menu", ("Prompt", "menu"))
            return
        self._wrong_pins += 1
        if self._wrong_pins == MAX_WRONG_PINS:
            self._go("Done", ("Retain",))
        else:
            self._go("Locked", ("Prompt", "PIN"))

    def press(self, key, amount=0):
        if self.screen != "Menu":
            return
        if key == "withdraw" and self._can_pay(amount):
            self._balance -= amount
            self._go("Menu", ("Dispense", amount))
        elif key == "exit":
            self._go("Done", ("Receipt", self._balance), ("Eject",))

    def _can_pay(self, amount):
        return amount < self._balance

    def _go(self, screen, *actions):
        self.screen = screen
        self.actions += actions


class CashMachineV2(CashMachineV1):
    def press(self, key, amount=0):
        if self.screen == "Menu" and key == "balance":
            self._go("Menu", ("Display", self._balance))
        else:
            super().press(key, amount)

    def _can_pay(self, amount):
        return amount <= self._balance
