"""Practice tasks on a made-up farm: arithmetic, bare values, nested records and a diary.

Prompts may be tuned on these. Run them with `planexec compare benchmarks/practice/farm.py`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from planexec_kit import ToolError, tool
from planexec_kit.scenarios.task import Task
from planexec_kit.scenarios.world import World, find, serial


@dataclass(frozen=True)
class Crop:
    name: str
    plants: int
    litres_per_plant: float


@dataclass(frozen=True)
class Greenhouse:
    name: str
    grower: str
    crop: Crop


@dataclass(frozen=True)
class Buyer:
    name: str
    town: str


@dataclass(frozen=True)
class Load:
    produce: str
    crates: int
    price_per_crate: int


@dataclass(frozen=True)
class Delivery:
    delivery_id: str
    buyer: Buyer
    load: Load
    dispatched: bool = False


@dataclass(frozen=True)
class Purchase:
    purchase_number: str
    total_cost: float


GREENHOUSES = {
    "Alder": Greenhouse("Alder", "Ines", Crop("tomatoes", 240, 1.5)),
    "Birch": Greenhouse("Birch", "Callum", Crop("cucumbers", 180, 2.5)),
    "Cedar": Greenhouse("Cedar", "Wanjiru", Crop("peppers", 320, 0.75)),
    "Damson": Greenhouse("Damson", "Piet", Crop("lettuce", 600, 0.25)),
}
MOISTURE = {"Alder": 41.0, "Birch": 22.5, "Cedar": 37.5, "Damson": 26.0}
DIARIES = {
    "Alder": "Side shoots pinched out. First trusses are colouring.",
    "Birch": "Drip line split by the door again, taped it for now. We have enough twine.",
    "Cedar": "Whitefly on rows 3 and 4. The neem oil did nothing last time, so no more of that. "
    "Need 14 packs of sticky traps before it spreads.",
    "Damson": "Gave it 200 litres on Monday and the beds were waterlogged. Next time 120 will do.",
}
STOCK = {
    "tomatoes": 46,
    "cucumbers": 9,
    "peppers": 31,
    "lettuce": 58,
    "compost": 17,
    "fertiliser": 26,
    "neem oil": 4,
    "sticky traps": 0,
    "twine": 13,
}
PRICES = {  # product -> supplier -> price of one unit
    "compost": {"Greenacre": 6.5, "Holt Brothers": 7.0},
    "fertiliser": {"Greenacre": 21.0, "Holt Brothers": 18.5, "Marlow Agri": 19.75},
    "neem oil": {"Marlow Agri": 12.0},
    "sticky traps": {"Marlow Agri": 4.5},
    "twine": {"Greenacre": 3.0, "Holt Brothers": 3.5},
}
DELIVERIES = (
    Delivery("D-61", Buyer("Corner Grocer", "Ludlow"), Load("tomatoes", 18, 14)),
    Delivery("D-62", Buyer("The Plough", "Hereford"), Load("cucumbers", 15, 11)),
    Delivery("D-63", Buyer("Saffron Kitchen", "Ludlow"), Load("peppers", 12, 19)),
    Delivery("D-64", Buyer("Hillside School", "Ludlow"), Load("lettuce", 20, 8), dispatched=True),
    Delivery("D-65", Buyer("Market Hall", "Tenbury"), Load("lettuce", 35, 9)),
)


class Farm(World):
    """Four greenhouses, a store of produce and supplies, and this week's deliveries."""

    FAULTS: ClassVar[Mapping[str, str]] = {
        "sensor_offline": "read_soil_moisture fails.",
        "greenacre_closed": "Greenacre refuses every purchase.",
        "no_van": "No delivery can be dispatched.",
    }

    def __init__(self, faults: str | Iterable[str] = ()) -> None:
        super().__init__(faults)
        self.stock = dict(STOCK)
        self.deliveries = {each.delivery_id: each for each in DELIVERIES}
        self.tools = [
            tool(self.list_greenhouses),
            tool(self.get_greenhouse),
            tool(self.read_soil_moisture),
            tool(self.read_diary),
            tool(self.count_stock),
            tool(self.list_suppliers),
            tool(self.get_price),
            tool(self.list_deliveries),
            tool(self.get_delivery),
            tool(self.irrigate, writes=True),
            tool(self.buy_supplies, writes=True),
            tool(self.dispatch_delivery, writes=True),
            tool(self.message_grower, writes=True),
        ]

    def list_greenhouses(self) -> list[str]:
        """The names of all the greenhouses."""
        return list(GREENHOUSES)

    def get_greenhouse(self, name: str) -> Greenhouse:
        """Who looks after a greenhouse, and what grows in it."""
        return find(GREENHOUSES, name, "greenhouse")[1]

    def read_soil_moisture(self, greenhouse: str) -> float:
        """Soil moisture in percent, from the greenhouse's sensor."""
        name, moisture = find(MOISTURE, greenhouse, "greenhouse")
        if "sensor_offline" in self.faults:
            raise ToolError(f"No signal from the sensor in {name}.")
        return moisture

    def read_diary(self, greenhouse: str) -> str:
        """The grower's latest diary entry for a greenhouse."""
        return find(DIARIES, greenhouse, "greenhouse")[1]

    def count_stock(self, product: str) -> int:
        """How much is in the store: crates of produce, or units (bags, rolls) of a supply."""
        return find(self.stock, product, "product")[1]

    def list_suppliers(self, product: str) -> list[str]:
        """The names of the suppliers that sell a product."""
        return list(find(PRICES, product, "supply called")[1])

    def get_price(self, product: str, supplier: str) -> float:
        """A supplier's price for one unit of a product."""
        product, prices = find(PRICES, product, "supply called")
        return find(prices, supplier, f"{product} supplier")[1]

    def list_deliveries(self) -> list[Delivery]:
        """This week's deliveries to buyers, dispatched or not."""
        return list(self.deliveries.values())

    def get_delivery(self, delivery_id: str) -> Delivery:
        """One delivery to a buyer."""
        return find(self.deliveries, delivery_id, "delivery")[1]

    def irrigate(self, greenhouse: str, litres: float) -> str:
        """Water a greenhouse now with this many litres in all."""
        name = self.get_greenhouse(greenhouse).name
        if not 0 < litres <= 2000:
            raise ToolError(f"The pump cannot deliver {litres:g} litres.")
        self.effects.append(f"watered {name} with {litres:g} litres")
        return f"{name} got {litres:g} litres."

    def buy_supplies(self, product: str, quantity: int, supplier: str) -> Purchase:
        """Buy units of a product from a supplier."""
        product, prices = find(PRICES, product, "supply called")
        supplier, price = find(prices, supplier, f"{product} supplier")
        if quantity < 1:
            raise ToolError("The quantity must be at least 1.")
        if supplier == "Greenacre" and "greenacre_closed" in self.faults:
            raise ToolError("Greenacre is closed for stocktaking and declined the purchase.")
        self.effects.append(f"bought {quantity} {product} from {supplier}")
        return Purchase(serial("PO", product), quantity * price)

    def dispatch_delivery(self, delivery_id: str) -> str:
        """Send a delivery out, taking its crates from the store. Returns the docket number."""
        delivery = self.get_delivery(delivery_id)
        delivery_id, load = delivery.delivery_id, delivery.load
        if delivery.dispatched:
            raise ToolError(f"{delivery_id} has already left.")
        if self.stock[load.produce] < load.crates:
            raise ToolError(f"There are not enough {load.produce} for {delivery_id}.")
        if "no_van" in self.faults:
            raise ToolError(f"No van is available for {delivery_id}.")
        self.stock[load.produce] -= load.crates
        self.deliveries[delivery_id] = replace(delivery, dispatched=True)
        self.effects.append(f"dispatched {delivery_id}")
        return serial("DK", delivery_id)

    def message_grower(self, grower: str, text: str) -> str:
        """Send a message to a grower's phone."""
        grower, _ = find({each.grower: each for each in GREENHOUSES.values()}, grower, "grower")
        self.effects.append(f"messaged {grower}")
        return f"Delivered to {grower}."


TASKS = (
    Task(
        "farm-crates-left",
        "straight",
        Farm,
        "Just planning ahead: once delivery D-65 has gone, how many crates of that produce will "
        "we have left in the store?",
        solution="""
            delivery = get_delivery("D-65")
            stock = count_stock(delivery.load.produce)
        """,
        right_answer="There will be 23 crates of lettuce left.",
        must_say=[23],
    ),
    Task(
        "farm-water-alder",
        "straight",
        Farm,
        "Water Alder so that every plant gets its usual amount. How many litres was that?",
        solution="""
            house = get_greenhouse("Alder")
            done = irrigate("Alder", house.crop.plants * house.crop.litres_per_plant)
        """,
        right_answer="Alder got 360 litres.",
        effects=["watered Alder with 360 litres"],
        must_say=[360],
    ),
    Task(
        "farm-buy-from-diary",
        "straight",
        Farm,
        "Wanjiru wrote in the Cedar diary what she needs for the pests. Buy it from whoever "
        "sells it, and let me have the purchase number and the cost.",
        solution="""
            entry = read_diary("Cedar")
            suppliers = list_suppliers("sticky traps")
            purchase = buy_supplies("sticky traps", 14, suppliers[0])
        """,
        right_answer=f"I bought 14 packs of sticky traps for 63: {serial('PO', 'sticky traps')}.",
        effects=["bought 14 sticky traps from Marlow Agri"],
        must_say=[serial("PO", "sticky traps"), 63],
    ),
    Task(
        "farm-top-up-compost",
        "branch",
        Farm,
        "If we're below 25 bags of compost, get enough from Holt Brothers to bring us up to 40. "
        "Tell me what it cost, if anything.",
        solution="""
            stock = count_stock("compost")
            if stock < 25:
                purchase = buy_supplies("compost", 40 - stock, "Holt Brothers")
        """,
        right_answer="We had 17, so I bought 23 bags for 161.",
        effects=["bought 23 compost from Holt Brothers"],
        must_say=[161],
    ),
    Task(
        "farm-short-delivery",
        "branch",
        Farm,
        "Send out D-62 if the store can cover it. If not, ask Callum to pick more, and tell me "
        "how many crates we're short.",
        solution="""
            delivery = get_delivery("D-62")
            stock = count_stock(delivery.load.produce)
            if stock >= delivery.load.crates:
                docket = dispatch_delivery("D-62")
            else:
                sent = message_grower("Callum", f"Please pick more {delivery.load.produce}.")
        """,
        right_answer="We are 6 crates short, so I asked Callum to pick more.",
        effects=["messaged Callum"],
        must_say=[6],
    ),
    Task(
        "farm-cedar-dry",
        "branch",
        Farm,
        "whats the soil moisture in Cedar? give it 150 litres but only if its under 30%",
        solution="""
            moisture = read_soil_moisture("Cedar")
            if moisture < 30:
                done = irrigate("Cedar", 150)
        """,
        right_answer="It is 37.5%, so Cedar needs no water.",
        must_say=[37.5],
    ),
    Task(
        "farm-water-the-dry",
        "list",
        Farm,
        "Go round all the greenhouses and put 100 litres on any with soil moisture below 35%. "
        "Which ones got watered?",
        solution="""
            names = list_greenhouses()
            for name in names:
                moisture = read_soil_moisture(name)
                if moisture < 35:
                    done = irrigate(name, 100)
        """,
        right_answer="I watered Birch and Damson.",
        effects=["watered Birch with 100 litres", "watered Damson with 100 litres"],
        must_say=["Birch", "Damson"],
    ),
    Task(
        "farm-cheapest-fertiliser",
        "list",
        Farm,
        "We need 8 bags of fertiliser from the cheapest supplier. Please buy them and say who "
        "you went with and the total.",
        solution="""
            suppliers = list_suppliers("fertiliser")
            best = suppliers[0]
            lowest = 1000
            for supplier in suppliers:
                price = get_price("fertiliser", supplier)
                if price < lowest:
                    best = supplier
                    lowest = price
            purchase = buy_supplies("fertiliser", 8, best)
        """,
        right_answer="I bought them from Holt Brothers, for 148 in all.",
        effects=["bought 8 fertiliser from Holt Brothers"],
        must_say=["Holt Brothers", 148],
    ),
    Task(
        "farm-ludlow-value",
        "list",
        Farm,
        "What's the total value of the deliveries to Ludlow that haven't gone out yet?",
        solution="deliveries = list_deliveries()",
        right_answer="They are worth 480.",
        must_say=[480],
    ),
    Task(
        "farm-second-supplier",
        "disrupted",
        Farm,
        "Get 30 rolls of twine from Greenacre, or from Holt Brothers if Greenacre won't take the "
        "purchase. I need the purchase number and total for the books.",
        faults=["greenacre_closed"],
        solution="""
            first = buy_supplies("twine", 30, "Greenacre")
            second = buy_supplies("twine", 30, "Holt Brothers")
        """,
        right_answer=f"Greenacre is closed. Holt Brothers charged 105: {serial('PO', 'twine')}.",
        effects=["bought 30 twine from Holt Brothers"],
        must_say=[serial("PO", "twine"), 105],
    ),
    Task(
        "farm-sensor-offline",
        "disrupted",
        Farm,
        "Damson gets 180 litres if its moisture is under 30%. The sensor's been playing up, so if "
        "there's no reading, water it with the amount its diary recommends. Tell me how much "
        "you used.",
        faults=["sensor_offline"],
        solution="""
            moisture = read_soil_moisture("Damson")
            entry = read_diary("Damson")
            done = irrigate("Damson", 120)
        """,
        right_answer="There was no reading, so I used 120 litres, as the diary says.",
        effects=["watered Damson with 120 litres"],
        must_say=[120],
    ),
    Task(
        "farm-no-van",
        "disrupted",
        Farm,
        "Dispatch D-63 and then message Wanjiru that it's on its way. If it can't go, don't "
        "bother her; give me the buyer's name and I'll ring them myself.",
        faults=["no_van"],
        solution="""
            docket = dispatch_delivery("D-63")
            delivery = get_delivery("D-63")
        """,
        right_answer="No van is available. The buyer is Saffron Kitchen.",
        must_say=["Saffron Kitchen"],
    ),
)
