# Two modules in one file, each with its own `kernel` and `step!`.
module Geometry
struct Vec{T}
    x::T
    y::T
end
@inline Base.:-(a::Vec, b::Vec) = Vec(a.x - b.x, a.y - b.y)
@inline norm(a::Vec) = sqrt(a.x * a.x + a.y * a.y)
@inline kernel(a::Vec) = 1 / (norm(a) + 1)^3
@noinline step!(points) = map!(p -> Vec(p.x + kernel(p), p.y), points, points)
end # Geometry

module Physics
using ..Geometry: Geometry, Vec
@inline kernel(d::Vec) = Geometry.kernel(d) * d.x
@noinline function step!(points::Vector{Vec{T}}; dt = T(0.001)) where {T}
    for (i, a) in pairs(points)
        points[i] = Vec(a.x, a.y + dt * sum(b -> kernel(b - a), points))
    end
end
end # Physics

function simulate(rounds)
    worlds = Any[[Geometry.Vec{T}(sin(i), cos(3i)) for i in 1:150] for T in (Float64, Float32)]
    for _ in 1:rounds, world in worlds
        Physics.step!(world)
        foreach(_ -> Geometry.step!(world), 1:30)
    end
end
