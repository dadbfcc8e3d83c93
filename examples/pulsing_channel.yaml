# An unsteady flow in SI units, with a probe and time statistics.
name: Pulsing water over a rib
problem:
  domain:
    x: [0, 0.016]
    y: [0, 0.004]
    t: [0, 2]
    obstacles:
      - name: rib
        shape: polygon
        points: [[0.004, 0], [0.005, 0], [0.005, 0.0015], [0.004, 0.0015]]
  fluid: {kinematic_viscosity: 1e-6, density: 1000}
  boundaries:
    left: {type: velocity, u: "0.03*y*(0.004-y)/0.004^2*(1-cos(2*pi*t))", v: 0}
    right: {type: outflow, p: 101325}
    bottom: {type: wall}
    top: {type: wall}
    rib: {type: wall}
  initial: {u: 0, v: 0}
training: {max_seconds: 180}
output:
  nt: 41
  probes: [{name: behind the rib, x: 0.007, y: 0.001}]
  statistics: [1, 2]
  units: {length: m, time: s, pressure: Pa}
