Imports System.Threading.Tasks

Class Basic
	Shared Sub Mark()
	End Sub

	Shared Async Function Later(Of T)(value As T) As Task(Of T)
		Mark()
		Await Task.Yield()
		Mark()
		Return value
	End Function

	Shared Function Main() As Integer
		Return Later(1).Result - Later(1).Result
	End Function
End Class
