"""Text as people type it, in the page."""

from playwright.async_api import expect

from tests.web.posting import post

AT_SIGN_IS_LEFTMOST = """(mention) => {
  const left = (at) => {
    const range = new Range();
    range.setStart(mention.firstChild, at);
    range.setEnd(mention.firstChild, at + 1);
    return range.getBoundingClientRect().left;
  };
  return left(0) < left(1);
}"""


async def test_the_mentions_that_are_drawn_are_the_hubs(hub, reader):
    ada = await hub.connect("user-ada")
    await post(ada, "😀 _@reader_ 请@bob注意 a@reader.org \\@reader `@reader`")
    await expect(reader.page.locator(".for-me .mention")).to_have_text(["@reader", "@bob"])
    await expect(reader.texts).to_have_text(["😀 @reader 请@bob注意 a@reader.org @reader @reader"])
    hebrew = await ada.do("message", {"content": "שלום @bob מה נשמע"})
    assert await reader.row("שלום").locator(".mention").evaluate(AT_SIGN_IS_LEFTMOST)
    await ada.do("edit_message", {"message_id": hebrew["id"], "content": "now for @READER"})
    await expect(reader.row("now for").locator(".mention-me")).to_have_text("@READER")
