"""A made-up brewery: batches, tanks, recipes and ingredients. Held out: tune no prompt on it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from planexec_kit.runtime.tools import ToolError, tool
from planexec_kit.scenarios.world import World, find, serial

Stage = Literal["fermenting", "conditioning", "packaged"]
Container = Literal["keg", "cask", "bottle"]
Kind = Literal["hop", "malt"]


@dataclass(frozen=True)
class Batch:
    batch_id: str
    beer: str
    stage: Stage
    tank_id: str | None  # None once it is packaged
    litres: int
    brewer: str
    note: str = ""


@dataclass(frozen=True)
class Recipe:
    beer: str
    fermenting_celsius: int
    conditioning_celsius: int
    final_gravity: float
    hop: str
    hop_kg_per_brew: int


@dataclass(frozen=True)
class LabResult:
    sample_id: str
    gravity: float
    abv: float
    verdict: Literal["pass", "fail"]


@dataclass(frozen=True)
class Tank:
    tank_id: str
    capacity_litres: int
    set_celsius: float


@dataclass(frozen=True)
class Ingredient:
    name: str
    kind: Kind
    stock_kg: int
    minimum_kg: int
    price_per_kg: int


@dataclass(frozen=True)
class Adjustment:
    tank_id: str
    previous_celsius: float
    set_celsius: float


@dataclass(frozen=True)
class Transfer:
    transfer_number: str
    from_tank: str
    to_tank: str


@dataclass(frozen=True)
class Packaging:
    run_number: str
    containers_filled: int
    emptied_tank: str


@dataclass(frozen=True)
class Purchase:
    purchase_number: str
    cost: float
    delivery_date: str


REGATTA = "Sold to the regatta bar. They have no gas, so they need it in casks."
BATCHES = (
    Batch("BT-300", "Pale Heron", "packaged", None, 1050, "Oona"),
    Batch("BT-301", "Old Lantern", "packaged", None, 1250, "Idris"),
    Batch("BT-302", "Pale Heron", "packaged", None, 1900, "Marta", "Slightly hazy."),
    Batch("BT-303", "Red Sluice", "packaged", None, 750, "Yusuf"),
    Batch("BT-304", "Pale Heron", "packaged", None, 1350, "Idris"),
    Batch("BT-305", "Pale Heron", "conditioning", "CT-1", 1160, "Idris", REGATTA),
    Batch("BT-306", "Red Sluice", "conditioning", "CT-2", 1650, "Marta", "Sharp on the nose."),
    Batch("BT-307", "Copper Kite", "conditioning", "CT-3", 850, "Yusuf"),
    Batch("BT-308", "Night Ferry", "conditioning", "CT-4", 650, "Oona", "Clearing well."),
    Batch("BT-311", "Night Ferry", "fermenting", "FV-1", 1800, "Marta", "Slow to start."),
    Batch("BT-312", "Copper Kite", "fermenting", "FV-2", 950, "Idris"),
    Batch("BT-313", "Pale Heron", "fermenting", "FV-3", 1400, "Yusuf", "First use of new yeast."),
    Batch("BT-314", "Old Lantern", "fermenting", "FV-4", 700, "Oona"),
)
RECIPES = (
    Recipe("Night Ferry", 19, 5, 1.014, "Cascade", 6),
    Recipe("Copper Kite", 18, 3, 1.011, "Fuggle", 11),
    Recipe("Pale Heron", 17, 4, 1.008, "Citra", 5),
    Recipe("Old Lantern", 20, 8, 1.019, "Goldings", 9),
    Recipe("Red Sluice", 16, 6, 1.012, "Saaz", 4),
)
LAB_RESULTS = {
    "BT-305": LabResult("LS-7140", 1.008, 4.1, "pass"),
    "BT-306": LabResult("LS-7263", 1.006, 5.3, "fail"),
    "BT-307": LabResult("LS-7318", 1.011, 4.7, "pass"),
    "BT-308": LabResult("LS-7455", 1.014, 6.2, "pass"),
    "BT-311": LabResult("LS-7529", 1.027, 4.4, "pass"),
    "BT-312": LabResult("LS-7604", 1.011, 4.6, "pass"),
    "BT-313": LabResult("LS-7781", 1.008, 4.2, "pass"),
    "BT-314": LabResult("LS-7836", 1.019, 7.1, "pass"),
}
TANKS = (
    Tank("FV-1", 2000, 19),
    Tank("FV-2", 1000, 22),
    Tank("FV-3", 1500, 17),
    Tank("FV-4", 1000, 23),
    Tank("CT-1", 1200, 4),
    Tank("CT-2", 1800, 6),
    Tank("CT-3", 1000, 3),
    Tank("CT-4", 800, 5),
    Tank("CT-5", 800, 12),
    Tank("CT-6", 2000, 12),
    Tank("CT-7", 1500, 12),
    Tank("CT-8", 1000, 12),
)
INGREDIENTS = (
    Ingredient("Cascade", "hop", 14, 10, 26),
    Ingredient("Fuggle", "hop", 4, 8, 23),
    Ingredient("Saaz", "hop", 9, 6, 29),
    Ingredient("Citra", "hop", 7, 12, 38),
    Ingredient("Goldings", "hop", 16, 5, 21),
    Ingredient("Maris Otter", "malt", 420, 300, 2),
    Ingredient("Munich", "malt", 85, 100, 3),
    Ingredient("Crystal", "malt", 65, 40, 4),
)
CONTAINER_LITRES = {"keg": 50, "cask": 40, "bottle": 0.5}
DELIVERY_DATES = {"hop": "2026-06-16", "malt": "2026-06-11"}


class Brewery(World):
    """A batch ferments in one tank, is moved to another to condition, and is then packaged."""

    FAULTS: ClassVar[Mapping[str, str]] = {
        "lab_timeout": "get_lab_result times out.",
        "recipes_timeout": "get_recipe times out.",
        "pump_tripped": "Every transfer fails.",
        "bottling_down": "No batch can be bottled.",
        "citra_sold_out": "Citra cannot be bought.",
    }

    def __init__(self, faults: str | Iterable[str] = ()) -> None:
        super().__init__(faults)
        self.batches = {batch.batch_id: batch for batch in BATCHES}
        self.tanks = {tank.tank_id: tank for tank in TANKS}
        self.tools = [
            tool(self.list_batches),
            tool(self.get_batch),
            tool(self.get_recipe),
            tool(self.get_lab_result),
            tool(self.list_empty_tanks),
            tool(self.get_tank),
            tool(self.list_ingredients),
            tool(self.get_ingredient),
            tool(writes=True)(self.set_temperature),
            tool(writes=True)(self.transfer_batch),
            tool(writes=True)(self.package_batch),
            tool(writes=True)(self.buy_ingredient),
        ]

    def list_batches(self, stage: Stage) -> list[Batch]:
        """List the batches that are at a stage."""
        return [batch for batch in self.batches.values() if batch.stage == stage]

    def get_batch(self, batch_id: str) -> Batch:
        """Get a batch by its id."""
        return find(self.batches, batch_id, "batch")[1]

    def get_recipe(self, beer: str) -> Recipe:
        """Get the recipe for a beer, by the beer's name."""
        if "recipes_timeout" in self.faults:
            raise TimeoutError("The recipe server did not respond.")
        return find({recipe.beer: recipe for recipe in RECIPES}, beer, "beer")[1]

    def get_lab_result(self, batch_id: str) -> LabResult:
        """Get the lab's latest measurements of a batch."""
        if "lab_timeout" in self.faults:
            raise TimeoutError("The lab system did not respond.")
        return find(LAB_RESULTS, batch_id, "lab result for")[1]

    def list_empty_tanks(self) -> list[Tank]:
        """List the tanks that hold no batch."""
        in_use = {batch.tank_id for batch in self.batches.values()}
        return [tank for tank in self.tanks.values() if tank.tank_id not in in_use]

    def get_tank(self, tank_id: str) -> Tank:
        """Get a tank's capacity and the temperature it is set to."""
        return find(self.tanks, tank_id, "tank")[1]

    def list_ingredients(self, kind: Kind) -> list[Ingredient]:
        """List the ingredients of one kind, with their stock levels."""
        return [ingredient for ingredient in INGREDIENTS if ingredient.kind == kind]

    def get_ingredient(self, name: str) -> Ingredient:
        """Get an ingredient's stock level and price."""
        return find({each.name: each for each in INGREDIENTS}, name, "ingredient")[1]

    def set_temperature(self, tank_id: str, celsius: float) -> Adjustment:
        """Change the temperature that a tank is set to."""
        tank = self.get_tank(tank_id)
        if not -2 <= celsius <= 30:
            raise ToolError(f"{celsius:g} C is outside the controller's range.")
        self.tanks[tank.tank_id] = replace(tank, set_celsius=celsius)
        self.effects.append(f"set {tank.tank_id} to {celsius:g} C")
        return Adjustment(tank.tank_id, tank.set_celsius, celsius)

    def transfer_batch(self, batch_id: str, tank_id: str) -> Transfer:
        """Pump a batch into an empty tank, where it starts conditioning."""
        batch, tank = self.get_batch(batch_id), self.get_tank(tank_id)
        if batch.tank_id is None:
            raise ToolError(f"Batch {batch.batch_id} is already packaged.")
        if tank not in self.list_empty_tanks():
            raise ToolError(f"Tank {tank.tank_id} is not empty.")
        if batch.litres > tank.capacity_litres:
            raise ToolError(f"Tank {tank.tank_id} is too small for batch {batch.batch_id}.")
        if "pump_tripped" in self.faults:
            raise ToolError("The transfer pump did not start (fault code E-417).")
        self.batches[batch.batch_id] = replace(batch, stage="conditioning", tank_id=tank.tank_id)
        self.effects.append(effect := f"transferred {batch.batch_id} to {tank.tank_id}")
        return Transfer(serial("TF", effect), batch.tank_id, tank.tank_id)

    def package_batch(self, batch_id: str, container: Container) -> Packaging:
        """Package the whole of a conditioning batch, which empties its tank."""
        batch = self.get_batch(batch_id)
        if batch.stage != "conditioning" or batch.tank_id is None:
            raise ToolError(f"Batch {batch.batch_id} cannot be packaged: it is {batch.stage}.")
        if container == "bottle" and "bottling_down" in self.faults:
            raise ToolError("The bottling line is out of service.")
        filled = int(batch.litres / CONTAINER_LITRES[container])
        self.batches[batch.batch_id] = replace(batch, stage="packaged", tank_id=None)
        self.effects.append(effect := f"packaged {batch.batch_id} in {container}s")
        return Packaging(serial("PK", effect), filled, batch.tank_id)

    def buy_ingredient(self, name: str, kg: float) -> Purchase:
        """Buy an ingredient from its supplier."""
        ingredient = self.get_ingredient(name)
        if kg <= 0:
            raise ToolError("The quantity must be above zero.")
        if ingredient.name == "Citra" and "citra_sold_out" in self.faults:
            raise ToolError("The supplier has sold out of Citra.")
        self.effects.append(effect := f"bought {kg:g} kg of {ingredient.name}")
        cost = kg * ingredient.price_per_kg
        return Purchase(serial("PU", effect), cost, DELIVERY_DATES[ingredient.kind])
