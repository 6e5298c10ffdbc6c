import os
import re
import shutil

import pytest

from meadows.web.bundling import HERE, BundlingFailed, ensure_bundle


async def test_the_page_and_its_assets_are_served_with_licences(local):
    async with local.http.get(local.url) as page:
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assets = re.findall(r'(?:src|href)="([^"]+)"', await page.text())
    assert len(assets) == 3
    for path in assets:
        async with local.http.get(f"{local.url}/{path}") as asset:
            assert asset.status == 200 and "immutable" in asset.headers["Cache-Control"]
    async with local.http.get(f"{local.url}/assets/licences.txt") as licences:
        notices = await licences.text()
    assert all(f"{name} " in notices for name in ("dompurify", "markdown-it", "preact", "socket.io-client"))
    for path in ("assets/absent.js", "assets/..%2Findex.html", "assets/..%2F..%2Fbundling.py"):
        async with local.http.get(f"{local.url}/{path}") as refused:
            assert refused.status == 404


def test_changed_sources_are_bundled_again_with_no_node_on_the_path(tmp_path, monkeypatch):
    ensure_bundle()
    folder = shutil.copytree(HERE, tmp_path / "web", ignore=shutil.ignore_patterns("node_modules"))
    os.symlink(HERE / "node_modules", folder / "node_modules", target_is_directory=True)
    monkeypatch.setenv("PATH", "")
    main = folder / "src" / "main.tsx"
    main.write_text(main.read_text() + 'console.log("freshly changed");')
    ensure_bundle(folder)
    [script] = (folder / "bundle" / "assets").glob("*.js")
    assert "freshly changed" in script.read_text(encoding="utf-8")

    main.write_text("this is not TypeScript")
    with pytest.raises(BundlingFailed, match=r"main\.tsx"):
        ensure_bundle(folder)
    assert not (folder / "bundle" / "index.html").exists()
