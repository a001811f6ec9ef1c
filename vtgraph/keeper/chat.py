"""The local language model as the keeper holds it, so that it is loaded once for all questions."""

from dataclasses import dataclass

from vtgraph.keeper.client import KeeperClient
from vtgraph.models.roles import ChatReply, ChatRequest


@dataclass
class KeeperChat:
    keeper: KeeperClient
    name: str

    def chat(self, request: ChatRequest) -> ChatReply:
        return self.keeper.chat(self.name, request)
