#pragma once

#include <string_view>

namespace pooltune::html {

inline constexpr std::string_view kStyle = R"css(
body { font: 14px/1.45 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       margin: 24px auto; padding: 0 20px; max-width: 1320px; min-width: 1040px }
h1 { font-size: 24px; margin: 0 }
h2 { font-size: 18px; margin: 36px 0 0 }
p { max-width: 90ch; margin: 6px 0 }
.faint { color: #626262 }
svg { display: block; flex: none; font: 11px ui-monospace, "DejaVu Sans Mono", monospace;
      text-anchor: middle }
.end { text-anchor: end }
.grid { stroke: #e2e2e2 }
.one { stroke: #666 }
.bar { stroke: #0005; stroke-width: .5 }
.untried { fill: #f0f0f0 }
.dark text { fill: #fff }
.won { font-weight: bold }
.won rect { stroke: #000; stroke-width: 2 }
.summary { display: flex; flex-wrap: wrap; gap: 12px 36px; align-items: center; margin: 12px 0 }
.summary b { display: block; font-size: 24px }
.summary span { display: flex; gap: 5px; align-items: center }
.row { display: grid; column-gap: 10px; align-items: center; padding-left: 16px;
       grid-template-columns: minmax(0, 3fr) minmax(0, 2fr) 64px 66px 250px 250px }
.row > span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.number { text-align: right; font-variant-numeric: tabular-nums }
.head { position: sticky; top: 0; z-index: 1; background: #fff; font-weight: 600;
        align-items: end; border-bottom: 1px solid #999 }
.head > div { text-align: center }
summary { cursor: pointer; position: relative }
summary::-webkit-details-marker { display: none }
summary::before { content: "▸"; position: absolute; left: 2px; color: #626262 }
details[open] > summary::before { content: "▾" }
summary:hover, details[open] > summary { background: #f3f6fa }
.sweep { padding: 2px 0 14px 16px; border-bottom: 1px solid #ddd; overflow-wrap: anywhere }
.sweep p { max-width: none }
code { font-size: 12px }
.maps { display: flex; flex-wrap: wrap; gap: 10px 28px; overflow-x: auto }
figure { margin: 0 }
)css";

}  // namespace pooltune::html
