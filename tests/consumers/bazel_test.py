"""Builds a service in Bazel workspaces that take Pinwheel from git and from an archive."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from project import STATEMENT, ProjectTest, snippet

# Bazel has no name for a whole checkout, but a runfile is a link into it.
CHECKOUT = Path("docs/install.md").resolve().parent.parent


def git(directory, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@localhost"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=directory, text=True).strip()


def commit_checkout(repository):
    """Makes a repository of the checkout as it stands, with any uncommitted changes."""
    shutil.copytree(
        CHECKOUT, repository, ignore=shutil.ignore_patterns(".git", ".cache", "bazel-*")
    )
    git(repository, "init", "--quiet")
    git(repository, "add", "--all")
    git(repository, "commit", "--quiet", "--message=Pinwheel")
    return git(repository, "rev-parse", "HEAD")


class BazelTest(ProjectTest):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.repository = cls.scratch / "pinwheel"
        cls.commit = commit_checkout(cls.repository)

    def run_service(self, source, replacements):
        workspace = snippet(f"WORKSPACE, from {source}")
        for placeholder, value in replacements.items():
            self.assertIn(placeholder, workspace)
            workspace = workspace.replace(placeholder, str(value))
        self.write("WORKSPACE", workspace + snippet("WORKSPACE, continued"))
        self.write(".bazelrc", snippet(".bazelrc"))
        self.write("BUILD.bazel", snippet("BUILD.bazel"))
        # The workspaces share a cache, so only the first compiles.
        return self.shell(
            f"'{os.environ.get('PINWHEEL_BAZEL', 'bazel')}' --batch --nohome_rc --nosystem_rc"
            f" --output_base={self.scratch}/{source.split()[-1]}"
            f" run --disk_cache={self.scratch}/cache --repository_cache= //:service"
        )

    def test_a_workspace_takes_pinwheel_from_git(self):
        replacements = {"/srv/git/pinwheel": self.repository, "COMMIT": self.commit}
        self.assertEqual(self.run_service("git", replacements), STATEMENT)

    def test_a_workspace_takes_pinwheel_from_a_source_archive(self):
        git(self.repository, "archive", "--output=../pinwheel-source.tar.gz", "HEAD")
        archive = self.scratch / "pinwheel-source.tar.gz"
        replacements = {
            "/srv/pinwheel-source.tar.gz": archive,
            "CHECKSUM": hashlib.sha256(archive.read_bytes()).hexdigest(),
        }
        self.assertEqual(self.run_service("an archive", replacements), STATEMENT)
