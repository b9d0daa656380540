#include "pinwheel/net/http/routes.h"

#include <functional>
#include <map>
#include <set>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "pinwheel/net/http/internal/text.h"

namespace pinwheel {
namespace {

using internal::http::PercentDecode;
using internal::http::Route;

// Takes "/segment" off a path, and gives the segment.
std::string_view TakeSegment(std::string_view& path) {
  const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(1 + segment.size());
  return segment;
}

}  // namespace

// A node in the tree of routes, which has one level for each segment of a path.
struct HttpRoutes::Node {
  using Params = decltype(HttpRequest::params);

  const Route* For(std::string_view method) const {
    for (const auto& route : routes) {
      if (route->method == method) return route.get();
    }
    return nullptr;
  }

  // Copies of HttpRoutes share their nodes. This creates `node` if it is null,
  // or copies it if it is shared, so that the caller can modify it.
  static Node* Unshare(std::shared_ptr<Node>& node) {
    if (node.use_count() != 1) {
      node = std::make_shared<Node>(node == nullptr ? Node() : *node);
    }
    return node.get();
  }

  // Calls `accept` with each node that matches `path`, until it returns true.
  // Literal segments are tried first, then {name}, then {name...}. On success,
  // `params` holds the values that the accepted node's pattern matched.
  bool Match(std::string_view path, Params& params,
             absl::FunctionRef<bool(const Node&)> accept) const {
    if (path.empty()) return accept(*this);
    const std::string_view everything = path.substr(1);
    const std::string_view segment = TakeSegment(path);
    const auto literal = segment.find('%') == std::string_view::npos
                             ? literals.find(segment)
                             : literals.find(PercentDecode(segment));
    if (literal != literals.end() &&
        literal->second->Match(path, params, accept)) {
      return true;
    }
    const auto match_with = [&](const Node& next, std::string_view value,
                                std::string_view after) {
      params.emplace_back("", PercentDecode(value));
      if (next.Match(after, params, accept)) return true;
      params.pop_back();
      return false;
    };
    return (one && !segment.empty() && match_with(*one, segment, path)) ||
           (rest && match_with(*rest, everything, ""));
  }

  std::vector<std::shared_ptr<const Route>> routes;
  std::map<std::string, std::shared_ptr<Node>, std::less<>> literals;
  std::shared_ptr<Node> one;   // {name}
  std::shared_ptr<Node> rest;  // {name...}
};

HttpRoutes::HttpRoutes() : root_(std::make_shared<Node>()) {}

void HttpRoutes::Insert(std::string_view method, std::string_view pattern,
                        Route route, RouteOptions options) {
  route.method = absl::AsciiStrToUpper(std::string(method));
  route.pattern = pattern;
  route.options = options;
  const auto refuse = [&](const char* cause) {
    status_.Update(absl::InvalidArgumentError(
        "bad route " +
        internal::http::Quote(route.method + " " + route.pattern) + ": " +
        cause));
  };
  if (!internal::http::IsToken(method)) return refuse("that is no method");
  if (!pattern.starts_with('/')) return refuse("a pattern begins with /");

  Node* node = Node::Unshare(root_);
  for (std::string_view path = pattern; !path.empty();) {
    const std::string_view segment = TakeSegment(path);
    std::shared_ptr<Node>* next = nullptr;
    if (segment.starts_with('{') && segment.ends_with("...}")) {
      if (!path.empty()) return refuse("nothing can follow {name...}");
      route.params.emplace_back(segment.substr(1, segment.size() - 5));
      next = &node->rest;
    } else if (segment.starts_with('{') && segment.ends_with('}')) {
      route.params.emplace_back(segment.substr(1, segment.size() - 2));
      next = &node->one;
    } else if (segment.find_first_of("{}?") != std::string_view::npos) {
      return refuse("a {name} is a whole segment, and a query has no part");
    } else {
      next = &node->literals[PercentDecode(segment)];
    }
    node = Node::Unshare(*next);
  }
  if (node->For(route.method) != nullptr) {
    return refuse("another route matches the same requests");
  }
  node->routes.push_back(std::make_shared<Route>(std::move(route)));
}

const Route* HttpRoutes::Find(HttpRequest& request) const {
  const Route* route = nullptr;
  root_->Match(request.path(), request.params, [&](const Node& node) {
    route = node.For(request.method);
    if (route == nullptr && request.method == "HEAD") route = node.For("GET");
    if (route == nullptr) route = node.For("*");
    return route != nullptr;
  });
  for (size_t i = 0; i < request.params.size(); ++i) {
    request.params[i].first = route->params[i];
  }
  return route;
}

HttpResponse HttpRoutes::Refuse(const HttpRequest& request) const {
  std::set<std::string> methods;
  Node::Params params;
  root_->Match(request.path(), params, [&](const Node& node) {
    for (const auto& route : node.routes) methods.insert(route->method);
    return false;
  });
  if (methods.empty()) return HttpResponse::Text("nothing is here\n", 404);
  if (methods.contains("GET")) methods.insert("HEAD");
  HttpResponse response = HttpResponse::Text("wrong method\n", 405);
  response.headers.Add("Allow", absl::StrJoin(methods, ", "));
  return response;
}

}  // namespace pinwheel
