#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>

#include "kernels/base/error.h"
#include "tuner/import/import.h"
#include "tuner/import/onnx/inference.h"
#include "tuner/import/onnx/pooling.h"
#include "tuner/import/onnx/records.h"

namespace pooltune {
namespace onnx_import {
namespace {

std::string place_of(const onnx::NodeProto& proto) {
  if (!proto.name().empty())
    return fmt::format("{:.60} \"{:.200}\"", proto.op_type(), proto.name());
  return fmt::format("the {:.60} that gives \"{:.200}\"", proto.op_type(),
                     proto.output().empty() ? "" : proto.output(0));
}

// Follows a model from its inputs, node by node, and collects the pooling layers.
class Walk {
 public:
  Walk(const onnx::ModelProto& model, GivenShapes& given, Imported& imported)
      : given_(given), imported_(imported), trusts_records_(given.is_empty()) {
    for (const onnx::OperatorSetIdProto& set : model.opset_import()) {
      if (set.domain().empty() || set.domain() == "ai.onnx") opset_ = set.version();
    }
    walk(model.graph(), /*is_main=*/true);
    for (const onnx::FunctionProto& function : model.functions()) {
      for (const onnx::NodeProto& proto : function.node()) {
        if (!is_pooling(proto)) continue;
        imported_.skip(place_of(proto),
                       fmt::format("it is inside the function {:.60}; flatten the model with "
                                   "onnx.inliner.inline_local_functions",
                                   function.name()));
      }
    }
  }

 private:
  void walk(const onnx::GraphProto& graph, bool is_main) {
    records_.add(graph);
    std::set<std::string> constants;
    for (const onnx::TensorProto& tensor : graph.initializer()) {
      facts_[tensor.name()] = fact_of(tensor);
      constants.insert(tensor.name());
    }
    // Twice, since the shape given for one input may fix a symbol of an earlier one.
    for (int pass = 0; pass < 2; ++pass) {
      for (const onnx::ValueInfoProto& input : graph.input()) {
        if (!constants.contains(input.name())) read_input(input.name(), is_main);
      }
    }
    for (const onnx::NodeProto& proto : graph.node()) visit(proto);
  }

  void read_input(const std::string& name, bool is_main) {
    Gap gap{fmt::format("\"{:.200}\" is an input of a loop, with no recorded shape", name)};
    if (is_main) {
      given_.note_input(name);
      gap = {fmt::format("input \"{0:.200}\" is dynamic, {1}; give its size, as in --shape "
                         "{0:.200}={2}",
                         name, records_.describe(name), records_.example(name)),
             /*is_dynamic_input=*/true};
    }
    settle(name, {}, gap, /*is_ours=*/false);
  }

  void visit(const onnx::NodeProto& proto) {
    Node node{proto, opset_};
    std::optional<Gap> gap;
    for (const std::string& name : proto.input()) {
      if (!name.empty() && !facts_.contains(name))
        settle(name, {}, {fmt::format("no earlier node gives \"{:.200}\"", name)}, false);
      const Fact* input = node.inputs.emplace_back(name.empty() ? nullptr : &facts_.at(name));
      if (input != nullptr && !input->shape && (!gap || input->gap.is_dynamic_input))
        gap = input->gap;
    }
    if (is_pooling(proto) && !is_known_pooling(node)) {
      imported_.skip(place_of(proto), "no kernel computes this operator");
    } else if (is_known_pooling(node) && gap) {
      skip_for_want_of_shapes(node, *gap);
    }
    std::vector<Fact> outputs;
    std::string why = "it depends on the data";
    try {
      if (!gap) outputs = outputs_of(node);
    } catch (const InputError& error) {
      why = error.what();
      if (is_known_pooling(node)) imported_.skip(place_of(proto), why);
    }
    for (const onnx::AttributeProto& attribute : proto.attribute()) {
      if (attribute.has_g()) walk(attribute.g(), /*is_main=*/false);
    }
    if (!gap)
      gap = {fmt::format("the result of {} has no recorded shape, and {}", place_of(proto), why)};
    outputs.resize(proto.output_size());
    for (int i = 0; i < proto.output_size(); ++i)
      settle(proto.output(i), std::move(outputs[i]), *gap, is_known_pooling(node));
  }

  std::vector<Fact> outputs_of(const Node& node) {
    if (is_known_pooling(node)) return import_pooling(node, place_of(node.proto), imported_);
    list_if_global_pooling(node, place_of(node.proto), imported_);
    for (const onnx::AttributeProto& attribute : node.proto.attribute()) {
      if (attribute.has_g()) throw InputError("it comes out of a branch or a loop");
      if (attribute.has_t() && node.is_standard() && node.proto.op_type() == "Constant")
        return {fact_of(attribute.t())};
    }
    std::vector<Fact> outputs = infer_outputs(node);
    if (!outputs.empty()) fold_constants(node, outputs[0]);
    return outputs;
  }

  void skip_for_want_of_shapes(const Node& node, const Gap& gap) {
    if (gap.is_dynamic_input) throw InputError("{}", gap.text);
    std::string flags;
    for (int i = 0; i < node.proto.input_size(); ++i) {
      if (node.input(i) != nullptr && !node.input(i)->shape)
        flags += fmt::format(" --shape {:.200}=SHAPE", node.proto.input(i));
    }
    imported_.skip(
        place_of(node.proto),
        fmt::format("its input's shape is unknown: {}; give it with{}", gap.text, flags));
  }

  // Decides between what was computed, what the file records and what the user gives. A record
  // outranks the library, until there is a sign that it was made for other sizes.
  void settle(const std::string& name, Fact fact, const Gap& gap, bool is_ours) {
    const Fact recorded = records_.fact_of(name);
    if (recorded.element != onnx::TensorProto::UNDEFINED && recorded.element != fact.element)
      fact = {recorded.element, fact.shape};
    if (fact.shape && recorded.shape && fact.shape != recorded.shape && is_ours)
      trusts_records_ = false;
    if (recorded.shape && fact.shape != recorded.shape && (!fact.shape || trusts_records_))
      fact = {fact.element, recorded.shape};
    if (const Shape* given = given_.claim(name); given != nullptr && fact.shape != *given) {
      if (!records_.allows(name, *given)) {
        throw InputError("--shape {}={} contradicts the model, where it is {}", name,
                         fmt::join(*given, "x"), records_.describe(name));
      }
      fact = {fact.element, *given};
    }
    if (fact.shape) records_.learn(name, *fact.shape);
    fact.gap = fact.shape ? Gap{} : gap;
    facts_[name] = std::move(fact);
  }

  GivenShapes& given_;
  Imported& imported_;
  bool trusts_records_;
  i64 opset_ = 1;
  Records records_;
  std::map<std::string, Fact> facts_;
};

// The library divides by a stride of 0, and reads past lists that are too short.
bool crashes(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core_file{};
    setrlimit(RLIMIT_CORE, &no_core_file);
    close(STDERR_FILENO);
    try {
      work();
    } catch (const std::exception&) {
      _exit(0);  // The parent will meet it too.
    }
    _exit(0);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status != 0;
}

}  // namespace
}  // namespace onnx_import

Imported import_onnx(const std::string& file, std::string_view content, GivenShapes& shapes) {
  onnx::ModelProto model;
  if (!model.ParseFromArray(content.data(), static_cast<int>(content.size())) || !model.has_graph())
    throw InputError("it is not an ONNX model, or it is cut short");
  Imported imported(file, Imported::Repeats::counted);
  const auto walk = [&] { onnx_import::Walk(model, shapes, imported); };
  if (onnx_import::crashes(walk))
    throw InputError("the ONNX library crashes on one of its nodes; check it with onnx.checker");
  walk();
  return imported;
}

}  // namespace pooltune
