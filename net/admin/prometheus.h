// The text of /metrics, for serving it some way of your own.
//
//   routes.Get("/metrics", [&](const HttpRequest&) {
//     return HttpResponse::Text(PrometheusText(runtime));
//   });

#ifndef PINWHEEL_NET_ADMIN_PROMETHEUS_H_
#define PINWHEEL_NET_ADMIN_PROMETHEUS_H_

#include <string>

#include "pinwheel/actors/runtime.h"

namespace pinwheel {

// Any thread. The counters of each loop, and then the process's own metrics. It
// asks nothing of the loops, so it works while they are stuck.
std::string PrometheusText(const Runtime& runtime);

}  // namespace pinwheel

#endif  // PINWHEEL_NET_ADMIN_PROMETHEUS_H_
