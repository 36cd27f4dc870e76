//! The page of `stats`, whose plots are inline SVG.

use afterpass_protocol::{PrecisionPoint, Series, Stats};
use maud::{Markup, html};

use super::{page, sentence};
use crate::render::stats::{POINT_HEADING, figures, heading, number, point, time};

const WIDTH: f64 = 480.0;
const HEIGHT: f64 = 170.0;
/// Room for the labels of the axes.
const LEFT: f64 = 64.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = HEIGHT - 24.0;
const MOST_MARKS: usize = 60;

type Show = fn(f64) -> String;

pub fn stats(stats: &Stats) -> String {
    let plots: [(&str, &Series, Show); 4] = [
        ("Context per attempt, in tokens", &stats.context_tokens, number),
        ("Retries before each handoff", &stats.retries_before_handoff, number),
        ("Findings of each review", &stats.findings_after_review, number),
        ("From first patch to accepted", &stats.seconds_to_accept, time),
    ];
    let mut who = Vec::from_iter(stats.precision_trend.iter().map(|it| &it.model));
    who.sort();
    who.dedup();
    let body = html! {
        header.low { p.faint { "Afterpass · statistics" } h1 { (heading(stats)) } }
        main {
            h2 { "Figures" }
            dl.facts.wide #summary {
                @for fact in figures(stats) { dt { (fact.label) } dd { @for line in &fact.lines { p { (sentence(line)) } } } }
            }
            @if plots.iter().any(|it| !it.1.values.is_empty()) { h2 { "Over time" } }
            div.plots { @for (title, series, show) in plots { (bars(title, series, show)) } }
            h2 { "Precision, with 95% intervals" }
            @if who.is_empty() { p.faint { (sentence("Nothing is measured yet; `afterpass calibrate` does that.")) } }
            div.plots { @for model in &who {
                (trend(model.as_deref().unwrap_or("The rules"), &Vec::from_iter(stats.precision_trend.iter().filter(|it| it.model == **model))))
            } }
            @if !who.is_empty() { table.list {
                tr { @for title in POINT_HEADING { th { (title) } } }
                @for row in stats.precision_trend.iter().map(point) { tr { @for cell in row { td { (cell) } } } }
            } }
        }
    };
    page("Statistics", body)
}

fn newest<T>(all: &[T]) -> &[T] {
    &all[all.len().saturating_sub(MOST_MARKS)..]
}

fn height(share: f64) -> f64 {
    BOTTOM - share * (BOTTOM - TOP)
}

fn bars(title: &str, series: &Series, show: Show) -> Markup {
    let values = newest(&series.values);
    // An even top gives the middle of the axis a whole number.
    let top = (values.iter().copied().fold(1.0, f64::max) / 2.0).ceil() * 2.0;
    let step = (WIDTH - LEFT) / values.len().max(8) as f64;
    let marks = html! {
        @for (place, &value) in values.iter().enumerate() {
            @let y = height(value / top).min(BOTTOM - 1.5);
            rect.bar x=(LEFT + step * (place as f64 + 0.15)) y=(y) width=(step * 0.7) height=(BOTTOM - y) { title { (show(value)) } }
        }
    };
    let axis = format!("the last {}, oldest first", values.len());
    html! { @if !values.is_empty() { (plot(title, &axis, &|share| show(share * top), marks)) } }
}

fn trend(title: &str, points: &[&PrecisionPoint]) -> Markup {
    let points = newest(points);
    let x = |place: usize| LEFT + (WIDTH - LEFT) * (place as f64 + 0.5) / points.len() as f64;
    let y = |share: Option<f64>| height(share.unwrap_or(0.0));
    let line = points
        .iter()
        .enumerate()
        .map(|(place, it)| format!("{:.1},{:.1} ", x(place), y(it.precision.value)));
    let marks = html! {
        polyline.trend points=(String::from_iter(line)) {}
        @for (place, it) in points.iter().enumerate() {
            line.interval x1=(x(place)) x2=(x(place)) y1=(y(it.precision.low)) y2=(y(it.precision.high)) {}
            circle.bar cx=(x(place)) cy=(y(it.precision.value)) r="4" { title { (point(it).join(", ")) } }
        }
    };
    let days = points.first().zip(points.last()).map(|(a, b)| format!("{} to {}", a.day, b.day));
    plot(title, &days.unwrap_or_default(), &|share| format!("{:.0}%", share * 100.0), marks)
}

fn plot(title: &str, axis: &str, tick: &dyn Fn(f64) -> String, marks: Markup) -> Markup {
    html! {
        figure {
            figcaption { (title) }
            svg role="img" aria-label=(title) viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } {
                @for share in [0.0, 0.5, 1.0] {
                    line.grid x1=(LEFT) x2=(WIDTH) y1=(height(share)) y2=(height(share)) {}
                    text x=(LEFT - 6.0) y=(height(share) + 4.0) text-anchor="end" { (tick(share)) }
                }
                text x=(LEFT) y=(HEIGHT - 6.0) { (axis) }
                (marks)
            }
        }
    }
}
