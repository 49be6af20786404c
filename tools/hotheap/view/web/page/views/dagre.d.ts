// What the page uses of dagre, which page.html loads as a plain script. layout() writes x and y
// into the labels of nodes and edges, and `points` into those of edges.
declare namespace dagre {
  namespace graphlib {
    class Graph {
      setGraph(options: object): void;
      setNode(key: string, label: {width: number, height: number}): void;
      setEdge(from: string | undefined, to: string | undefined, label: object): void;
      graph(): {width: number, height: number};
    }
  }
  function layout(graph: graphlib.Graph): void;
}
