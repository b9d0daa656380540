// The text of /metrics, for programs that serve it without AdminServer.
//
//   routes.Get("/metrics", [&](const HttpRequest&) {
//     return HttpResponse::Text(PrometheusText(runtime));
//   });

#ifndef PINWHEEL_NET_ADMIN_PROMETHEUS_H_
#define PINWHEEL_NET_ADMIN_PROMETHEUS_H_

#include <string>

#include "pinwheel/actors/runtime.h"

namespace pinwheel {

// Returns the counters of each loop, followed by the process's own metrics. Any
// thread may call it. It never waits for a loop, so it works while they are
// stuck.
std::string PrometheusText(const Runtime& runtime);

}  // namespace pinwheel

#endif  // PINWHEEL_NET_ADMIN_PROMETHEUS_H_
