// This calls examples/orders, through the client that the test generates beside it.
package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"time"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func as(user string) RequestEditorFn {
	return func(_ context.Context, r *http.Request) error {
		r.Header.Set("Authorization", "Bearer "+user+"-key")
		return nil
	}
}

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	c, ann := must(NewClientWithResponses(os.Args[1])), as("ann")
	draft := Draft{Items: []ItemInput{{Sku: "tea", Quantity: new(int64(2)), PriceCents: 250}}}

	quote := must(c.QuoteWithResponse(ctx, draft)).JSON200
	fmt.Println("quote:", quote.TotalCents, quote.Currency)
	refused := must(c.OrdersCreateWithResponse(ctx, draft))
	fmt.Println("no token:", refused.StatusCode(), refused.JSONDefault.Error)

	created := must(c.OrdersCreateWithResponse(ctx, draft, ann))
	order := created.JSON201
	item := (*order.Items)[0]
	fmt.Printf("create: %s %s %d %s x%d %t\n",
		created.HTTPResponse.Header.Get("Location"), order.Customer, order.TotalCents, item.Sku, item.Quantity, !order.Created.IsZero())
	fmt.Println("list:", len(*must(c.OrdersListWithResponse(ctx, &OrdersListParams{Limit: new(int64(5))}, ann)).JSON200))
	got := must(c.OrdersGetWithResponse(ctx, order.Id, ann)).JSON200
	fmt.Println("get:", got.Id, got.TotalCents)

	field := (*must(c.OrdersListWithResponse(ctx, &OrdersListParams{Limit: new(int64(101))}, ann)).JSON400.Fields)[0]
	fmt.Println("bad limit:", field.Name, field.Error)
	fmt.Println("bad item:", (*must(c.OrdersCreateWithResponse(ctx, Draft{Items: []ItemInput{{}}}, ann)).JSON400.Fields)[0].Name)

	denied := must(c.OrdersDeleteWithResponse(ctx, order.Id, ann))
	fmt.Println("delete as ann:", denied.StatusCode(), denied.JSONDefault.Error)
	fmt.Println("delete:", must(c.OrdersDeleteWithResponse(ctx, order.Id, as("admin"))).StatusCode())
	gone := must(c.OrdersGetWithResponse(ctx, order.Id, ann))
	fmt.Println("gone:", gone.StatusCode(), gone.JSONDefault.Error)
}
