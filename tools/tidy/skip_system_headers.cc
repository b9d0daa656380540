// A clang-tidy plug-in that keeps all checks out of system headers.
//
// clang-tidy 19 matches every check against the whole standard library, abseil
// and GoogleTest in each file, only to discard what it finds there. That is
// most of its running time.

#include <vector>

#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"
#include "clang-tidy/ClangTidyModuleRegistry.h"

namespace {

using ::clang::ast_matchers::MatchFinder;

class SkipSystemHeaders : public clang::tidy::ClangTidyCheck {
 public:
  using ClangTidyCheck::ClangTidyCheck;

  // The translation unit is matched before any declaration in it is visited.
  void registerMatchers(MatchFinder* finder) override {
    finder->addMatcher(clang::ast_matchers::translationUnitDecl(), this);
  }

  void check(const MatchFinder::MatchResult& result) override {
    std::vector<clang::Decl*> ours;
    for (clang::Decl* decl :
         result.Context->getTranslationUnitDecl()->decls()) {
      if (!result.SourceManager->isInSystemHeader(decl->getLocation())) {
        ours.push_back(decl);
      }
    }
    result.Context->setTraversalScope(ours);
  }
};

class Module : public clang::tidy::ClangTidyModule {
 public:
  void addCheckFactories(
      clang::tidy::ClangTidyCheckFactories& factories) override {
    factories.registerCheck<SkipSystemHeaders>("pinwheel-skip-system-headers");
  }
};

const clang::tidy::ClangTidyModuleRegistry::Add<Module> kRegistration(
    "pinwheel", "Keeps checks out of system headers.");

}  // namespace
