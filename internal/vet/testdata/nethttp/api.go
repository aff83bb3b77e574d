package nethttp

import "net/http"

func use(...any) {}

type API struct{ guarded, legacy http.Handler }

func NewAPI(legacy http.Handler) *API { return &API{guard(http.NotFoundHandler()), legacy} }

func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		use(r.Pattern == "DELETE /orders/{id}") // want did you mean "DELETE /orders/{orderID}"?
		r.SetPathValue("tenant", "a")
		next.ServeHTTP(w, r)
	})
}

func (a *API) Get(_ http.ResponseWriter, r *http.Request) {
	use(r.PathValue("orderID"), r.PathValue("tenant"), r.Pattern == "GET /orders/{orderID}")
	use(r.PathValue("id"))               // want did you mean "orderID"?
	use(r.Pattern != "GET /orders/{id}") // want no route is
}

func (a *API) Delete(w http.ResponseWriter, r *http.Request) { a.guarded.ServeHTTP(w, r) }

// Legacy hands on to a mux that main has made.
func (a *API) Legacy(w http.ResponseWriter, r *http.Request) {
	defer func() { use(r.PathValue("page")) }()
	a.legacy.ServeHTTP(w, r)
	use(r.Pattern == "GET /legacy/{page}")
	record(r)
}

func record(r *http.Request) { use(r.PathValue("page")) }

// Page is for that mux.
type Page struct{}

func (Page) ServeHTTP(_ http.ResponseWriter, r *http.Request) { use(r.PathValue("page")) }
