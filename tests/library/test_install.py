"""`cmake --install`, and programs that are built against what it lays down."""

from pathlib import Path

import pytest

from tests.casekit.build import BUILD, ROOT

SAMPLE = {
    "SOURCE": ROOT / "examples/read_digit.c",
    "MODEL": ROOT / "examples/digits_lstm.tflite",
    "DIGIT": ROOT / "examples/digit.npy",
}


@pytest.fixture(scope="module")
def prefix(shell, tmp_path_factory):
    """An installation that has been moved."""
    folder = tmp_path_factory.mktemp("install")
    shell('cmake --install "$BUILD" --prefix "$PWD/first"', folder, BUILD=BUILD)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.rglob("libflexlite.so")).parent


@pytest.fixture(scope="module")
def answer(shell):
    return shell('./read_digit "$MODEL" "$DIGIT"', BUILD, **SAMPLE)


def test_what_is_installed(shell, prefix, libraries):
    def headers(root):
        return {path.relative_to(root) for path in (root / "include").rglob("*.h")}

    assert headers(prefix) == headers(ROOT)
    assert {path.name for path in prefix.iterdir()} == {"bin", "include", libraries.name}
    assert {path.name for path in libraries.glob("lib*")} == {
        "libflexlite.a",
        "libflexlite.so",
        "libflexlite_delegate.so",
        "libtensorflowlite_c.so",
    }
    assert "float32" in shell('bin/flexlite-run "$MODEL"', prefix, **SAMPLE)


@pytest.mark.parametrize(
    "link",
    [
        "$(pkg-config --libs flexlite)",
        "$(pkg-config --static --libs flexlite | sed s/-lflexlite/-l:libflexlite.a/)",
        "-L $LD_LIBRARY_PATH/flexlite -ltensorflowlite-delegate_xnnpack -lXNNPACK"
        " -ltensorflowlite-delegate_external",
    ],
    ids=["shared", "static", "aliases"],
)
def test_pkg_config(shell, libraries, answer, tmp_path, link):
    line = f'cc $CFLAGS $(pkg-config --cflags flexlite) "$SOURCE" {link}'
    paths = {"PKG_CONFIG_PATH": libraries / "pkgconfig", "LD_LIBRARY_PATH": libraries}
    assert shell(f'{line} && ./a.out "$MODEL" "$DIGIT"', tmp_path, **paths, **SAMPLE) == answer


def test_find_package(shell, prefix, answer, tmp_path):
    project = Path(__file__).parent / "user"
    shell(
        'cmake "$PROJECT" && cmake --build .', tmp_path, PROJECT=project, CMAKE_PREFIX_PATH=prefix
    )
    for target in ("flexlite", "flexlite_static", "tensorflowlite_c"):
        assert shell(f'./with_{target} "$MODEL" "$DIGIT"', tmp_path, **SAMPLE) == answer
