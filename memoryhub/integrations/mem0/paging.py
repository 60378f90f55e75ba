"""mem0's numbered pages."""

from pydantic import Field

from memories.inputs import Input
from memoryhub.api.access import ApiRequest
from memoryhub.integrations.mem0.shapes import read

MAX_PAGE_SIZE = 1000
PARAMETERS = ("page", "page_size")


class Page(Input):
    page: int = Field(1, ge=1, le=10**6)
    page_size: int = Field(100, ge=1, le=MAX_PAGE_SIZE)

    @property
    def rows(self) -> slice:
        return slice((self.page - 1) * self.page_size, self.page * self.page_size)

    def reply(self, request: ApiRequest, count: int, results: object) -> dict[str, object]:
        def link(number: int) -> str:
            return request.build_absolute_uri(f"?page={number}&page_size={self.page_size}")

        return {
            "count": count,
            "next": link(self.page + 1) if self.rows.stop < count else None,
            "previous": link(self.page - 1) if self.page > 1 else None,
            "results": results,
        }


def page_asked(request: ApiRequest, **in_body: object) -> Page:
    """The query goes before the body."""
    in_query = {name: value for name, value in request.GET.dict().items() if name not in ("org_id", "project_id")}
    return read(Page, {name: value for name, value in in_body.items() if value is not None} | in_query)
