// Prometheus's text format, version 0.0.4.

#ifndef PINWHEEL_LOOP_METRICS_TEXT_FORMAT_H_
#define PINWHEEL_LOOP_METRICS_TEXT_FORMAT_H_

#include <string>
#include <string_view>

namespace pinwheel::metrics {

// The shortest text that reads back as `value`.
std::string FormatValue(double value);

// Returns name="value". Here and in help text, bytes that are not valid UTF-8
// become U+FFFD, since one of them would make Prometheus reject the whole page.
std::string FormatLabel(std::string_view name, std::string_view value);

void AppendHeading(std::string& text, std::string_view name,
                   std::string_view type, std::string_view help);

// `labels` are results of FormatLabel, with commas between them.
void AppendSample(std::string& text, std::string_view name,
                  std::string_view labels, double value);

}  // namespace pinwheel::metrics

#endif  // PINWHEEL_LOOP_METRICS_TEXT_FORMAT_H_
