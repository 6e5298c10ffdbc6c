"""The groups that the user knows of, who is in them, and the bots that are connected."""

from meadows.client import Payload
from meadows.protocol import limits
from meadows.tui.people import People


class Directory:
    def __init__(self, user_id: str) -> None:
        self.people = People()
        self.groups: dict[str, Payload] = {}
        self.joined: set[str] = set()
        self.members: dict[str, list[Payload]] = {}
        self.bots: list[Payload] = []
        self._user_id = user_id

    def is_private(self, group_id: str) -> bool:
        return bool(self.groups.get(group_id, {}).get("private"))

    def can_read(self, group_id: str) -> bool:
        """A moderator also knows of the private groups that they are not in."""
        return group_id in self.groups and (group_id in self.joined or not self.is_private(group_id))

    def lacks(self, group_id: str, user_id: str) -> bool:
        """Whether they are surely not a member. The hub cuts a long list short."""
        members = self.members.get(group_id, [])
        return 0 < len(members) < limits.MEMBERS_LISTED and all(each["user_id"] != user_id for each in members)

    def partner_in(self, group_id: str) -> str | None:
        """The other identity, if this is a direct conversation."""
        pair = self.groups.get(group_id, {}).get("direct", ())
        return next((each["user_id"] for each in pair if each["user_id"] != self._user_id), None)

    def in_order(self) -> list[str]:
        """The user's groups, then direct conversations, then the rest."""

        def place(group_id: str) -> tuple[bool, str, str]:
            return group_id not in self.joined, self.partner_in(group_id) or "", group_id

        return sorted(self.groups, key=place)

    def signed_in(self, memberships: list[str]) -> None:
        self.joined = set(memberships)

    def listed(self, listing: Payload) -> None:
        self.groups = {}
        for group in listing["groups"]:
            self._add(group)

    def created(self, group: Payload) -> None:
        self._add(group)
        if "direct" in group or group.get("created_by") == self._user_id:
            self.joined.add(group["id"])

    def members_listed(self, update: Payload) -> None:
        self.joined.add(update["group_id"])  # Only members are told, so this also shows a join on another device.
        self.members[update["group_id"]] = update["members"]
        self._learn(update["members"])

    def bots_listed(self, listing: Payload) -> None:
        self.bots = listing["bots"]
        for bot in self.bots:
            self.people.learn(f"bot-{bot['name']}")

    def left(self, group_id: str) -> None:
        self.joined.discard(group_id)
        self.members.pop(group_id, None)

    def _add(self, group: Payload) -> None:
        self.groups[group["id"]] = group
        self._learn(group.get("direct", []))

    def _learn(self, members: list[Payload]) -> None:
        for member in members:
            self.people.learn(member["user_id"], member["username"])
