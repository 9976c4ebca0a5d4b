"""Practice tasks in a made-up clinic: dataclass results, dates and doctors' notes.

Prompts may be tuned on these. Run them with `planexec compare benchmarks/practice/clinic.py`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import ClassVar

from planexec_kit import ToolError, tool
from planexec_kit.scenarios.task import Task
from planexec_kit.scenarios.world import World, find, plain, serial


@dataclass(frozen=True)
class Patient:
    patient_id: str
    name: str
    born: date
    doctor: str
    insurer: str
    phone: str


@dataclass(frozen=True)
class Appointment:
    appointment_id: str
    patient_id: str
    doctor: str
    day: date
    time: str
    confirmed: bool


@dataclass(frozen=True)
class Slot:
    slot_id: str
    doctor: str
    day: date
    time: str


@dataclass(frozen=True)
class LabResult:
    test: str
    value: float
    unit: str
    taken_on: date


@dataclass(frozen=True)
class Invoice:
    invoice_id: str
    patient_id: str
    amount: int
    due: date


@dataclass(frozen=True)
class Referral:
    referral_id: str
    department: str
    seen_by: date


DOCTORS = ("Dr Abara", "Dr Lindqvist", "Dr Rao")
DEPARTMENTS = ("cardiology", "dermatology", "endocrinology", "haematology", "neurology", "renal")
PATIENTS = (
    Patient("P-101", "Maria Okafor", date(1961, 2, 9), "Dr Lindqvist", "Northway", "555-0141"),
    Patient("P-102", "Tom Brandt", date(1978, 8, 23), "Dr Rao", "Evergreen", "555-0178"),
    Patient("P-103", "Yuki Mori", date(1994, 11, 2), "Dr Rao", "Calder Mutual", "555-0113"),
    Patient("P-104", "Samir Haddad", date(1985, 1, 17), "Dr Abara", "Northway", "555-0196"),
    Patient("P-105", "Grace Whitlock", date(1949, 7, 30), "Dr Lindqvist", "Aldgate", "555-0152"),
    Patient("P-106", "Owen Pryce", date(2001, 3, 14), "Dr Abara", "Evergreen", "555-0167"),
)
APPOINTMENTS = (
    Appointment("AP-5201", "P-102", "Dr Rao", date(2026, 5, 12), "09:00", True),
    Appointment("AP-5202", "P-106", "Dr Rao", date(2026, 5, 12), "09:40", False),
    Appointment("AP-5203", "P-103", "Dr Rao", date(2026, 5, 12), "11:20", True),
    Appointment("AP-5204", "P-101", "Dr Rao", date(2026, 5, 12), "14:00", False),
    Appointment("AP-5205", "P-104", "Dr Abara", date(2026, 5, 15), "10:00", True),
    Appointment("AP-5206", "P-105", "Dr Lindqvist", date(2026, 5, 21), "15:20", True),
    Appointment("AP-5207", "P-105", "Dr Lindqvist", date(2026, 6, 4), "15:20", False),
    Appointment("AP-5208", "P-105", "Dr Abara", date(2026, 6, 23), "10:40", True),
    Appointment("AP-5209", "P-105", "Dr Lindqvist", date(2026, 7, 9), "15:20", False),
)
SLOTS = (
    Slot("S-31", "Dr Lindqvist", date(2026, 5, 13), "10:20"),
    Slot("S-32", "Dr Rao", date(2026, 5, 14), "11:00"),
    Slot("S-33", "Dr Abara", date(2026, 5, 18), "13:40"),
    Slot("S-34", "Dr Lindqvist", date(2026, 5, 19), "16:00"),
    Slot("S-35", "Dr Rao", date(2026, 5, 20), "09:20"),
    Slot("S-36", "Dr Abara", date(2026, 5, 26), "08:40"),
)
NOTES = {
    "P-101": "Blood pressure steady on the current dose. Prefers mornings.",
    "P-104": "Third dizzy spell since March, now with a numb left hand. Had thought of "
    "cardiology, but the ECG is normal. Neurology should see him next.",
    "P-106": "Twisted his knee at football. Dr Abara examined it, but wants the follow-up to be "
    "with Dr Lindqvist, who does the joint injections.",
}
LAB_RESULTS = {
    "P-101": [LabResult("ferritin", 11, "ug/L", date(2026, 5, 5))],
    "P-102": [LabResult("HbA1c", 44, "mmol/mol", date(2026, 5, 6))],
    "P-105": [LabResult("potassium", 6.3, "mmol/L", date(2026, 5, 8))],
}
INVOICES = (
    Invoice("IN-871", "P-103", 85, date(2026, 3, 27)),
    Invoice("IN-874", "P-106", 240, date(2026, 5, 22)),
    Invoice("IN-878", "P-101", 130, date(2026, 4, 17)),
    Invoice("IN-880", "P-104", 62, date(2026, 4, 28)),
    Invoice("IN-883", "P-102", 45, date(2026, 6, 2)),
)


def find_doctor(name: str) -> str:
    """A doctor's proper name, given with or without the title."""
    by_surname = {doctor.removeprefix("Dr "): doctor for doctor in DOCTORS}
    return find(by_surname | {doctor: doctor for doctor in DOCTORS}, name, "doctor")[1]


class Clinic(World):
    """The front desk of a practice with three doctors."""

    FAULTS: ClassVar[Mapping[str, str]] = {
        "lab_timeout": "get_lab_result times out.",
        "diary_locked": "Every booking is refused.",
        "sms_down": "No text message can be sent.",
    }

    def __init__(self, faults: str | Iterable[str] = ()) -> None:
        super().__init__(faults)
        self.appointments = {each.appointment_id: each for each in APPOINTMENTS}
        self.slots = {slot.slot_id: slot for slot in SLOTS}
        self.tools = [
            tool(self.find_patient),
            tool(self.get_patient),
            tool(self.get_notes),
            tool(self.get_lab_result),
            tool(self.get_appointment),
            tool(self.list_appointments),
            tool(self.get_schedule),
            tool(self.list_free_slots),
            tool(self.list_unpaid_invoices),
            tool(self.book_appointment, writes=True),
            tool(self.cancel_appointment, writes=True),
            tool(self.refer_patient, writes=True),
            tool(self.send_sms, writes=True),
        ]

    def find_patient(self, name: str) -> Patient:
        """Look a patient up by full name."""
        return find({each.name: each for each in PATIENTS}, name, "patient named")[1]

    def get_patient(self, patient_id: str) -> Patient:
        """Get a patient's record by id."""
        return find({each.patient_id: each for each in PATIENTS}, patient_id, "patient with id")[1]

    def get_notes(self, patient_id: str) -> str:
        """Read the doctor's notes from a patient's last visit."""
        return NOTES.get(self.get_patient(patient_id).patient_id, "Nothing noted.")

    def get_lab_result(self, patient_id: str, test: str) -> LabResult:
        """Get a patient's latest result for a test, such as cholesterol."""
        results = LAB_RESULTS.get(self.get_patient(patient_id).patient_id, [])
        if "lab_timeout" in self.faults:
            raise TimeoutError("The laboratory system did not respond.")
        return find({result.test: result for result in results}, test, "result for")[1]

    def get_appointment(self, appointment_id: str) -> Appointment:
        """Get one appointment."""
        return find(self.appointments, appointment_id, "appointment")[1]

    def list_appointments(self, patient_id: str) -> list[Appointment]:
        """List a patient's upcoming appointments."""
        patient = self.get_patient(patient_id)
        return [a for a in self.appointments.values() if a.patient_id == patient.patient_id]

    def get_schedule(self, doctor: str, day: date) -> list[Appointment]:
        """List a doctor's appointments on one day."""
        doctor = find_doctor(doctor)
        return [a for a in self.appointments.values() if (a.doctor, a.day) == (doctor, day)]

    def list_free_slots(self, doctor: str) -> list[Slot]:
        """List a doctor's free slots, earliest first."""
        doctor = find_doctor(doctor)
        return [slot for slot in self.slots.values() if slot.doctor == doctor]

    def list_unpaid_invoices(self) -> list[Invoice]:
        """List all of the clinic's unpaid invoices."""
        return list(INVOICES)

    def book_appointment(self, patient_id: str, slot_id: str) -> Appointment:
        """Book a patient into a free slot."""
        patient_id = self.get_patient(patient_id).patient_id
        slot_id, slot = find(self.slots, slot_id, "free slot")
        if "diary_locked" in self.faults:
            raise ToolError(f"{slot.doctor}'s diary is closed to new bookings.")
        booked = Appointment(
            serial("AP", slot_id), patient_id, slot.doctor, slot.day, slot.time, confirmed=True
        )
        del self.slots[slot_id]
        self.appointments[booked.appointment_id] = booked
        self.effects.append(f"booked {patient_id} into {slot_id}")
        return booked

    def cancel_appointment(self, appointment_id: str) -> Appointment:
        """Cancel an appointment, and return what it was. The patient is not told."""
        appointment = self.get_appointment(appointment_id)
        del self.appointments[appointment.appointment_id]
        self.effects.append(f"cancelled {appointment.appointment_id}")
        return appointment

    def refer_patient(self, patient_id: str, department: str, urgent: bool = False) -> Referral:
        """Refer a patient to a hospital department, such as dermatology."""
        patient_id = self.get_patient(patient_id).patient_id
        if plain(department) not in DEPARTMENTS:
            raise ToolError(f'The hospital has no department "{department[:80]}".')
        department, pace = plain(department), "urgent" if urgent else "routine"
        self.effects.append(f"referred {patient_id} to {department}, {pace}")
        seen_by = date(2026, 5, 13) if urgent else date(2026, 7, 6)
        return Referral(serial("RE", patient_id), department, seen_by)

    def send_sms(self, patient_id: str, text: str) -> str:
        """Send a patient a text message."""
        patient = self.get_patient(patient_id)
        if "sms_down" in self.faults:
            raise ToolError("The SMS gateway rejected the message: no credit left.")
        self.effects.append(f"texted {patient.patient_id}")
        return f"Sent to {patient.name}."


TASKS = (
    Task(
        "clinic-whose-appointment",
        "straight",
        Clinic,
        "What's the name of the patient in appointment AP-5203, and who are they insured with?",
        solution="""
            appointment = get_appointment("AP-5203")
            patient = get_patient(appointment.patient_id)
        """,
        right_answer="It is Yuki Mori, who is insured with Calder Mutual.",
        must_say=["Yuki Mori", "Calder Mutual"],
    ),
    Task(
        "clinic-book-earliest",
        "straight",
        Clinic,
        "Maria Okafor is on the phone and wants the earliest slot with her own doctor. "
        "Book it, and give me the date and the appointment id.",
        solution="""
            patient = find_patient("Maria Okafor")
            slots = list_free_slots(patient.doctor)
            booked = book_appointment(patient.patient_id, slots[0].slot_id)
        """,
        right_answer=f"She is booked for 13 May, as {serial('AP', 'S-31')}.",
        effects=["booked P-101 into S-31"],
        must_say=[date(2026, 5, 13), serial("AP", "S-31")],
    ),
    Task(
        "clinic-refer-from-notes",
        "straight",
        Clinic,
        "Please make a routine referral for Samir Haddad to whichever department the doctor "
        "settled on in his notes. Let me know the department and the referral id.",
        solution="""
            patient = find_patient("Samir Haddad")
            notes = get_notes(patient.patient_id)
            referral = refer_patient(patient.patient_id, "neurology")
        """,
        right_answer=f"I referred him to neurology: {serial('RE', 'P-104')}.",
        effects=["referred P-104 to neurology, routine"],
        must_say=["neurology", serial("RE", "P-104")],
    ),
    Task(
        "clinic-hba1c",
        "branch",
        Clinic,
        "Check the HbA1c of patient P-102. At 48 or above he needs a referral to endocrinology; "
        "below that, just book him Dr Rao's first free slot. Report the value and the id of "
        "whatever you arranged.",
        solution="""
            result = get_lab_result("P-102", "HbA1c")
            if result.value >= 48:
                referral = refer_patient("P-102", "endocrinology")
            else:
                slots = list_free_slots("Dr Rao")
                booked = book_appointment("P-102", slots[0].slot_id)
        """,
        right_answer=f"His HbA1c is 44, so I booked appointment {serial('AP', 'S-32')}.",
        effects=["booked P-102 into S-32"],
        must_say=[44, serial("AP", "S-32")],
    ),
    Task(
        "clinic-cancel-if-unconfirmed",
        "branch",
        Clinic,
        "cancel AP-5205 unless it's been confirmed. either way tell me its date and which doctor "
        "it's with",
        solution="""
            appointment = get_appointment("AP-5205")
            if not appointment.confirmed:
                cancelled = cancel_appointment("AP-5205")
        """,
        right_answer="It is confirmed, so it stays: 15 May with Dr Abara.",
        must_say=[date(2026, 5, 15), "Abara"],
    ),
    Task(
        "clinic-potassium",
        "branch",
        Clinic,
        "Grace Whitlock's potassium is back. Over 6.0 means an urgent referral to renal, 5.5 to "
        "6.0 a routine one, and anything lower needs nothing. Act on it, then tell me the reading "
        "and, if she's referred, the date she'll be seen by.",
        solution="""
            patient = find_patient("Grace Whitlock")
            result = get_lab_result(patient.patient_id, "potassium")
            if result.value > 6.0:
                referral = refer_patient(patient.patient_id, "renal", urgent=True)
            elif result.value >= 5.5:
                referral = refer_patient(patient.patient_id, "renal")
        """,
        right_answer="It is 6.3, so I referred her urgently. She will be seen by 13 May.",
        effects=["referred P-105 to renal, urgent"],
        must_say=[6.3, date(2026, 5, 13)],
    ),
    Task(
        "clinic-remind-unconfirmed",
        "list",
        Clinic,
        "Text a reminder to everyone on Dr Rao's schedule for 12 May 2026 who hasn't confirmed "
        "yet, and list the ids of those appointments for me.",
        solution="""
            schedule = get_schedule("Dr Rao", "2026-05-12")
            for visit in schedule:
                if not visit.confirmed:
                    sent = send_sms(visit.patient_id, "Please confirm your visit on 12 May.")
        """,
        right_answer="I sent reminders for AP-5202 and AP-5204.",
        effects=["texted P-106", "texted P-101"],
        must_say=["AP-5202", "AP-5204"],
    ),
    Task(
        "clinic-overdue-total",
        "list",
        Clinic,
        "For the accountant: how many unpaid invoices fell due before 2026-05-01, and what do "
        "they add up to?",
        solution="invoices = list_unpaid_invoices()",
        right_answer="There are 3, and they add up to 277.",
        must_say=[3, 277],
    ),
    Task(
        "clinic-away-in-june",
        "list",
        Clinic,
        "Grace Whitlock will be at her daughter's for the whole of June 2026, so any appointments "
        "she has that month need cancelling. Which dates did you cancel?",
        solution="""
            patient = find_patient("Grace Whitlock")
            visits = list_appointments(patient.patient_id)
            for visit in visits:
                if "2026-06" in f"{visit.day}":
                    cancelled = cancel_appointment(visit.appointment_id)
        """,
        right_answer="I cancelled 4 June and 23 June.",
        effects=["cancelled AP-5207", "cancelled AP-5208"],
        must_say=[date(2026, 6, 4), date(2026, 6, 23)],
    ),
    Task(
        "clinic-lab-down",
        "disrupted",
        Clinic,
        "Refer Maria Okafor to haematology if her ferritin is under 15. If you can't get the "
        "result, don't refer her, just tell me who her doctor is so I can ask them.",
        faults=["lab_timeout"],
        solution="""
            patient = find_patient("Maria Okafor")
            result = get_lab_result(patient.patient_id, "ferritin")
        """,
        right_answer="The laboratory did not respond, so no referral. Her doctor is Dr Lindqvist.",
        must_say=["Lindqvist"],
    ),
    Task(
        "clinic-move-refused",
        "disrupted",
        Clinic,
        "The patient in AP-5205 wants to swap it for slot S-36. Book the new one first and then "
        "cancel the old one; he mustn't be left with nothing. What date is he coming in?",
        faults=["diary_locked"],
        solution="""
            old = get_appointment("AP-5205")
            booked = book_appointment(old.patient_id, "S-36")
        """,
        right_answer="Dr Abara's diary is closed to new bookings, so he keeps 15 May.",
        must_say=[date(2026, 5, 15)],
    ),
    Task(
        "clinic-follow-up-no-sms",
        "disrupted",
        Clinic,
        "Owen Pryce's notes say who should do his follow-up. Book him that doctor's first free "
        "slot and text him the date. If the text won't go, keep the booking and give me the date "
        "and his phone number.",
        faults=["sms_down"],
        solution="""
            patient = find_patient("Owen Pryce")
            notes = get_notes(patient.patient_id)
            slots = list_free_slots("Dr Lindqvist")
            booked = book_appointment(patient.patient_id, slots[0].slot_id)
            sent = send_sms(patient.patient_id, f"Your follow-up is on {booked.day}.")
        """,
        right_answer="He is booked for 13 May, but the text failed. His number is 555-0167.",
        effects=["booked P-106 into S-31"],
        must_say=[date(2026, 5, 13), "555-0167"],
    ),
)
