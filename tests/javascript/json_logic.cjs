// Reads [rule, data] pairs as JSON, and writes what json-logic-js makes of each.
const logic = require("json-logic-js");

// Our one departure on these inputs: null is neither less nor greater than anything.
for (const name of ["<", "<=", ">", ">="]) {
  const original = (values) => logic.apply({ [name]: values.map((_, at) => ({ var: at })) }, values);
  logic.add_operation(`is${name}`, (...values) => !values.includes(null) && original(values));
}

const cases = JSON.parse(require("node:fs").readFileSync(0, "utf8").replace(/"([<>]=?)":/g, '"is$1":'));
const results = cases.map(([rule, data]) => logic.apply(rule, data));
const spelled = (_, value) => (typeof value === "number" && !isFinite(value) ? `${value}!` : value);
console.log(JSON.stringify(results, spelled));
